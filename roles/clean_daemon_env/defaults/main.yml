---
clean_daemon_env_max_reboots: "{{ mco_max_reboots | default('') }}"
clean_daemon_env_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

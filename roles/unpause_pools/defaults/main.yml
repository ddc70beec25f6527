---
unpause_pools_unpause: "{{ mco_unpause | default('') }}"
unpause_pools_max_reboots: "{{ mco_max_reboots | default('') }}"
unpause_pools_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

---
unblock_drains_restart_workloads: "{{ mco_restart_workloads | default('') }}"
unblock_drains_delete_pods: "{{ mco_delete_pods | default('') }}"
unblock_drains_max_reboots: "{{ mco_max_reboots | default('') }}"
unblock_drains_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

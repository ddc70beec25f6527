---
recover_nodes_nodes: "{{ mco_nodes | default('') }}"
recover_nodes_drift_repair: "{{ mco_drift_repair | default('') }}"
recover_nodes_max_reboots: "{{ mco_max_reboots | default('') }}"
recover_nodes_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

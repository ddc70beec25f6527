---
- name: Recover the stuck nodes
  unstick.mco.recover_nodes:
    nodes: "{{ recover_nodes_nodes }}"
    drift_repair: "{{ recover_nodes_drift_repair }}"
    max_reboots: "{{ recover_nodes_max_reboots }}"
    allow_control_plane: "{{ recover_nodes_allow_control_plane }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

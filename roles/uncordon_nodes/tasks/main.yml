---
- name: Uncordon the nodes that were left cordoned
  unstick.mco.uncordon_nodes:
    uncordon: "{{ uncordon_nodes_uncordon }}"
    max_reboots: "{{ uncordon_nodes_max_reboots }}"
    allow_control_plane: "{{ uncordon_nodes_allow_control_plane }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

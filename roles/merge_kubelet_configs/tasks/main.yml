---
- name: Merge the KubeletConfigs of each pool
  unstick.mco.merge_kubelet_configs:
    kubelet_overrides: "{{ merge_kubelet_configs_kubelet_overrides }}"
    max_reboots: "{{ merge_kubelet_configs_max_reboots }}"
    allow_control_plane: "{{ merge_kubelet_configs_allow_control_plane }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

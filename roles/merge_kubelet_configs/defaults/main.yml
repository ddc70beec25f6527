---
merge_kubelet_configs_kubelet_overrides: "{{ mco_kubelet_overrides | default('') }}"
merge_kubelet_configs_max_reboots: "{{ mco_max_reboots | default('') }}"
merge_kubelet_configs_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

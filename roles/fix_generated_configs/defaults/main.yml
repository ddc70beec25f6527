---
fix_generated_configs_orphans: "{{ mco_orphans | default('') }}"
fix_generated_configs_kubelet_overrides: "{{ mco_kubelet_overrides | default('') }}"
fix_generated_configs_max_reboots: "{{ mco_max_reboots | default('') }}"
fix_generated_configs_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

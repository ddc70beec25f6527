---
- name: Repair the generated MachineConfigs
  unstick.mco.fix_generated_configs:
    orphans: "{{ fix_generated_configs_orphans }}"
    kubelet_overrides: "{{ fix_generated_configs_kubelet_overrides }}"
    max_reboots: "{{ fix_generated_configs_max_reboots }}"
    allow_control_plane: "{{ fix_generated_configs_allow_control_plane }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

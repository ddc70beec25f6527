---
- name: Correct the registry lists
  unstick.mco.clean_registry_sources:
    registry_keep: "{{ clean_registry_sources_registry_keep }}"
    registry_allow: "{{ clean_registry_sources_registry_allow }}"
    max_reboots: "{{ clean_registry_sources_max_reboots }}"
    allow_control_plane: "{{ clean_registry_sources_allow_control_plane }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

---
clean_registry_sources_registry_keep: "{{ mco_registry_keep | default('') }}"
clean_registry_sources_registry_allow: "{{ mco_registry_allow | default('') }}"
clean_registry_sources_max_reboots: "{{ mco_max_reboots | default('') }}"
clean_registry_sources_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.clean_registry_sources:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: clean_registry_sources  # The other options come from the clean_registry_sources_* variables.
  delegate_to: "{{ clean_registry_sources_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.remediate:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: remediate  # The other options come from the remediate_* variables.
  delegate_to: "{{ remediate_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

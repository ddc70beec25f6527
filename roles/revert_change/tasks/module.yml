---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.revert_change:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: revert_change  # The other options come from the revert_change_* variables.
  delegate_to: "{{ revert_change_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

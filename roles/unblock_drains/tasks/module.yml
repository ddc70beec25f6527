---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.unblock_drains:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: unblock_drains  # The other options come from the unblock_drains_* variables.
  delegate_to: "{{ unblock_drains_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

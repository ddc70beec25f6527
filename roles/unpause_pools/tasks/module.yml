---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.unpause_pools:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: unpause_pools  # The other options come from the unpause_pools_* variables.
  delegate_to: "{{ unpause_pools_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

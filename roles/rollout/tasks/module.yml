---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.rollout:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: rollout  # The other options come from the rollout_* variables.
  delegate_to: "{{ rollout_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

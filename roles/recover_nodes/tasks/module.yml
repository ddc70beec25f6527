---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.recover_nodes:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: recover_nodes  # The other options come from the recover_nodes_* variables.
  delegate_to: "{{ recover_nodes_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

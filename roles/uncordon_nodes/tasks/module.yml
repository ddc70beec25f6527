---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.uncordon_nodes:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: uncordon_nodes  # The other options come from the uncordon_nodes_* variables.
  delegate_to: "{{ uncordon_nodes_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

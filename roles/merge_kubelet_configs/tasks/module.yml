---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.merge_kubelet_configs:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: merge_kubelet_configs  # The other options come from the merge_kubelet_configs_* variables.
  delegate_to: "{{ merge_kubelet_configs_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

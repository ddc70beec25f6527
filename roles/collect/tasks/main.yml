---
- name: Save a dump without secrets
  unstick.mco.collect:
  vars:
    __mco_role: collect  # The options come from the collect_* variables.
  delegate_to: "{{ collect_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: collect_result

---
- name: Tell the history of the pools
  unstick.mco.history_info:
  vars:
    __mco_role: history  # The options come from the history_* variables.
  delegate_to: "{{ history_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: history_result

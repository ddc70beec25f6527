---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.clean_daemon_env:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: clean_daemon_env  # The other options come from the clean_daemon_env_* variables.
  delegate_to: "{{ clean_daemon_env_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

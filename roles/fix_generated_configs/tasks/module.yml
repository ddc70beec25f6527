---
- name: Run the stage {{ __mco_stage }}
  unstick.mco.fix_generated_configs:
    triage: "{{ __mco_stage != 'repair' }}"
  vars:
    __mco_role: fix_generated_configs  # The other options come from the fix_generated_configs_* variables.
  delegate_to: "{{ fix_generated_configs_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: __mco_call

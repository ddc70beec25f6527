---
- name: Delete old rendered configs
  unstick.mco.prune_rendered_configs:
  vars:
    __mco_role: prune_rendered_configs  # The options come from the prune_rendered_configs_* variables.
  delegate_to: "{{ prune_rendered_configs_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
  register: prune_rendered_configs_result

---
- name: Delete old rendered configs
  unstick.mco.prune_rendered_configs:
    prune_keep: "{{ prune_rendered_configs_keep }}"
    pools: "{{ prune_rendered_configs_pools }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

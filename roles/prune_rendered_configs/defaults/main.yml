---
prune_rendered_configs_keep: "{{ mco_prune_keep | default('') }}"
prune_rendered_configs_pools: "{{ mco_pools | default('') }}"

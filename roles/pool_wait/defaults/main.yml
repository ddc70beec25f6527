---
pool_wait_manifests: "{{ mco_manifests | default('') }}"
pool_wait_deletions: "{{ mco_deletions | default('') }}"
pool_wait_objects: "{{ mco_objects | default('') }}"
pool_wait_pools: "{{ mco_pools | default('') }}"
pool_wait_timeout: "{{ mco_timeout | default('') }}"

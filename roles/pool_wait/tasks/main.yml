---
- name: Wait for the pools
  unstick.mco.pool_wait:
    manifests: "{{ pool_wait_manifests }}"
    deletions: "{{ pool_wait_deletions }}"
    objects: "{{ pool_wait_objects }}"
    pools: "{{ pool_wait_pools }}"
    timeout: "{{ pool_wait_timeout }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

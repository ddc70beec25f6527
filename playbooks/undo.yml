---
- name: List the recorded runs, or revert one
  hosts: >-
    {{ mco_hosts | default('mco_clusters' if 'mco_clusters' in groups else 'all' if groups.all else 'localhost', true) }}
  gather_facts: false
  roles:
    - unstick.mco.undo

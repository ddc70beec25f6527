---
- name: Judge a change, or readiness to upgrade
  hosts: >-
    {{ mco_hosts | default('mco_clusters' if 'mco_clusters' in groups else 'all' if groups.all else 'localhost', true) }}
  gather_facts: false
  roles:
    - unstick.mco.preflight

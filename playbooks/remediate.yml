---
- name: Repair the Machine Config Operator
  hosts: >-
    {{ mco_hosts | default('mco_clusters' if 'mco_clusters' in groups else 'all' if groups.all else 'localhost', true) }}
  gather_facts: false
  roles:
    - unstick.mco.remediate

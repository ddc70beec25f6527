---
- name: Make one report of what earlier jobs published
  hosts: >-
    {{ mco_hosts | default('mco_clusters' if 'mco_clusters' in groups else 'all' if groups.all else 'localhost', true) }}
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - unstick.mco.fleet_report

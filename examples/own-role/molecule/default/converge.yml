---
- name: Converge
  hosts: mco_clusters
  gather_facts: false
  roles:
    - morning_repair

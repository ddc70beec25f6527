---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.health_check

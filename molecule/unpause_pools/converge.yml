---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.unpause_pools

---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.unblock_drains

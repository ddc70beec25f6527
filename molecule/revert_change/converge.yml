---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.revert_change

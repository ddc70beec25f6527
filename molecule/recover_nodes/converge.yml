---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.recover_nodes

---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.uncordon_nodes

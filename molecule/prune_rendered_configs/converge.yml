---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.prune_rendered_configs

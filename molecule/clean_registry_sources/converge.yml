---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.clean_registry_sources

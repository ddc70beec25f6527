---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.fix_generated_configs

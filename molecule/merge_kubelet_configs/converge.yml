---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.merge_kubelet_configs

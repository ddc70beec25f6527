---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.clean_daemon_env

---
- name: Check the health of the Machine Config Operator
  hosts: >-
    {{ mco_hosts | default('mco_clusters' if 'mco_clusters' in groups else 'all' if groups.all else 'localhost', true) }}
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check the clusters
      ansible.builtin.import_role:
        name: unstick.mco.health_check
        rolespec_validate: false  # The module checks the same options, without a further task for each host.

---
- name: Check the health of the Machine Config Operator
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check the clusters
      ansible.builtin.import_role:
        name: unstick.mco.health_check
        rolespec_validate: false  # The module checks the same options, without a further task for each host.

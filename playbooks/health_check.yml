---
- name: Check the health of the Machine Config Operator
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - unstick.mco.health_check

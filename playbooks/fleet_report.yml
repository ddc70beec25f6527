---
- name: Make one report of what earlier jobs published
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - unstick.mco.fleet_report

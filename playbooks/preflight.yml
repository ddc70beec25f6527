---
- name: Judge a change, or readiness to upgrade
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  roles:
    - unstick.mco.preflight

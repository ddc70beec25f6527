---
- name: Judge a change, or readiness to upgrade
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  roles:
    - unstick.mco.preflight

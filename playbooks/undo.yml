---
- name: List the recorded runs, or revert one
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  roles:
    - unstick.mco.undo

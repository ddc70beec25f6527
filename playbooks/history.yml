---
- name: Tell why nodes rebooted
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  roles:
    - unstick.mco.history

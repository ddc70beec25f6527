---
- name: Save a dump for a ticket
  hosts: "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  roles:
    - unstick.mco.collect

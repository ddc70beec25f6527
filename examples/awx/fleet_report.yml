---
- name: Make one report of the slices
  ansible.builtin.import_playbook: unstick.mco.fleet_report

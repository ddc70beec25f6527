---
- name: Converge
  ansible.builtin.import_playbook: unstick.mco.remediate

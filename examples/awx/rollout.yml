---
- name: Roll a change out
  ansible.builtin.import_playbook: unstick.mco.rollout

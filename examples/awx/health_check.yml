---
- name: Check the clusters
  ansible.builtin.import_playbook: unstick.mco.health_check

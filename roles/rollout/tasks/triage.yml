---
- name: Find the canary cluster and the waves
  ansible.builtin.import_tasks: ../../remediate/tasks/triage.yml

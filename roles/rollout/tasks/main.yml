---
- name: Plan, roll out and verify
  ansible.builtin.import_tasks: ../../remediate/tasks/main.yml

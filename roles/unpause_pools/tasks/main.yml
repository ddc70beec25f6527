---
- name: Diagnose, repair and verify
  ansible.builtin.import_tasks: ../../remediate/tasks/stages.yml

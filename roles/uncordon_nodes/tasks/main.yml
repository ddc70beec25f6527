---
- name: Diagnose, repair and verify the cordoned nodes
  ansible.builtin.import_tasks: ../../remediate/tasks/stages.yml

---
- name: Diagnose, repair and verify the stuck nodes
  ansible.builtin.import_tasks: ../../remediate/tasks/stages.yml

---
- name: Diagnose, repair and verify the registry lists
  ansible.builtin.import_tasks: ../../remediate/tasks/stages.yml

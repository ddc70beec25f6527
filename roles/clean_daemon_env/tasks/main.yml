---
- name: Diagnose, repair and verify the daemons' proxy variables
  ansible.builtin.import_tasks: ../../remediate/tasks/stages.yml

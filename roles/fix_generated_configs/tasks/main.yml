---
- name: Diagnose, repair and verify the generated MachineConfigs
  ansible.builtin.import_tasks: ../../remediate/tasks/stages.yml

---
- name: Diagnose, repair and verify the KubeletConfigs of each pool
  ansible.builtin.import_tasks: ../../remediate/tasks/stages.yml

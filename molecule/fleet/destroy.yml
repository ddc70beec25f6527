---
- name: Stop the labs
  hosts: labs
  tasks:
    - name: Stop its processes
      ansible.builtin.import_tasks: ../_lab/command.yml
      vars:
        lab_arguments: [down]

---
- name: Stop the lab
  hosts: lab
  tasks:
    - name: Stop its processes
      ansible.builtin.import_tasks: command.yml
      vars:
        lab_arguments: [down]

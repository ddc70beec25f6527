---
# Sets lab_status to what happened since the last look, and counts afresh from here.
- name: Ask for the lab's status
  ansible.builtin.import_tasks: command.yml
  vars:
    lab_arguments: [status, --settle, --mark]

- name: Keep the lab's status
  ansible.builtin.set_fact:
    lab_status: "{{ lab_output.stdout | from_json }}"

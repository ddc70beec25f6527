---
- name: Tell the lab to {{ lab_arguments[0] }}
  ansible.builtin.command:
    argv: "{{ [lab_python, '-m', 'tests.lab'] + lab_arguments + ['--dir', lab_folder] }}"
    chdir: "{{ lab_root }}"
  delegate_to: localhost
  register: lab_output
  changed_when: false

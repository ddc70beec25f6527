---
- name: Tell the lab to {{ lab_arguments[0] }}
  ansible.builtin.command:
    argv: "{{ [lab_python, '-m', 'unstick_mco_lab'] + lab_arguments + ['--dir', lab_folder] }}"
    chdir: "{{ lab_root }}"
  delegate_to: localhost
  register: lab_output
  changed_when: false

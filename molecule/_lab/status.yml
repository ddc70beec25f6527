---
# Sets lab_status to what happened since the last look, and counts afresh from here.
# A lookup costs a tenth of what the command module does, and this runs several times in each scenario.
- name: Ask for the lab's status
  ansible.builtin.set_fact:
    lab_status: "{{ lookup('ansible.builtin.pipe', lab_status_command) | from_json }}"
  vars:
    lab_status_command: >-
      cd {{ lab_root | quote }} &&
      {{ lab_python | quote }} -m unstick_mco_lab status --settle --mark --dir {{ lab_folder | quote }}

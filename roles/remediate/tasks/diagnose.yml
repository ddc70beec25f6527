---
# Writes nothing. Where no repair follows, this stage shows the screen and judges the cluster.
- name: Read the cluster and plan its repairs
  ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/call.yml"
  vars:
    __mco_stage: diagnose

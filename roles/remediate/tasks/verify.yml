---
# Writes nothing, and stays quiet unless a fault has appeared since the repair, as when a hook resumed GitOps.
- name: Read the cluster once more
  ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/call.yml"
  vars:
    __mco_stage: verify

---
- name: Make a run to undo
  hosts: lab
  tasks:
    - name: Adopt the orphan
      unstick.mco.fix_generated_configs:
      delegate_to: localhost

    - name: Count afresh
      ansible.builtin.import_tasks: ../_lab/status.yml

---
- name: Verify
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    # Converged means that every disk equals its pool's target, and has no force file.
    - name: The pool has finished the rollout that waited
      ansible.builtin.assert:
        that:
          - lab_status.converged
          - "'patch machineconfigpools worker' in lab_status.writes"
          - lab_status.most_reboots == 1
        fail_msg: "{{ lab_status | to_json }}"

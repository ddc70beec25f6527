---
- name: Verify
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    # Converged means that every disk equals its pool's target, and has no force file.
    - name: Only the rollout that was waiting rebooted nodes
      ansible.builtin.assert:
        that:
          - lab_status.converged
          - lab_status.reboots['master-0'] == 0
          - lab_status.total_reboots == 2
        fail_msg: "{{ lab_status | to_json }}"

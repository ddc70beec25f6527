---
- name: Verify
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    # Converged means that every disk equals its pool's target, and has no force file.
    - name: The pod is gone, and its pool has finished the rollout
      ansible.builtin.assert:
        that:
          - lab_status.converged
          - "'delete pods database-0' in lab_status.writes"
          - lab_status.most_reboots == 1
        fail_msg: "{{ lab_status | to_json }}"

---
- name: Verify
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    # Converged means that every disk equals its pool's target, and has no force file.
    - name: The node is released, and its pool has finished the rollout
      ansible.builtin.assert:
        that:
          - lab_status.converged
          - "'patch nodes worker-0' in lab_status.writes"
          - lab_status.most_reboots == 1
        fail_msg: "{{ lab_status | to_json }}"

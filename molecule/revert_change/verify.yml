---
- name: Verify
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    # Converged means that every disk equals its pool's target, and has no force file.
    - name: The config is gone, and only the node that it took down has rebooted
      ansible.builtin.assert:
        that:
          - lab_status.converged
          - "'delete machineconfigs 99-worker-registries' in lab_status.writes"
          - lab_status.most_reboots == 1
        fail_msg: "{{ lab_status | to_json }}"

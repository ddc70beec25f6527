---
- name: Verify
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    # Converged means that every disk equals its pool's target, and has no force file.
    - name: Every node has the new OS, after one reboot
      ansible.builtin.assert:
        that:
          - lab_status.converged
          - lab_status.reboots.values() | unique | list == [1]
        fail_msg: "{{ lab_status | to_json }}"

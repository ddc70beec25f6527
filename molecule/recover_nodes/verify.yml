---
- name: Verify
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    # Converged means that every disk equals its pool's target, and has no force file.
    - name: The forced node and the two behind it rebooted once each
      ansible.builtin.assert:
        that:
          - lab_status.converged
          - lab_status.total_reboots == 3
          - lab_status.most_reboots == 1
        fail_msg: "{{ lab_status | to_json }}"

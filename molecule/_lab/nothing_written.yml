---
- name: Read the audit log
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: status.yml

    - name: The run before read the cluster and wrote nothing
      ansible.builtin.assert:
        that:
          - lab_status.requests > 0
          - lab_status.writes == []
          - lab_status.total_reboots == 0
        fail_msg: "{{ lab_status | to_json }}"

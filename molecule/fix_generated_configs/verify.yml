---
- name: Verify
  hosts: lab
  tasks:
    - name: Diagnose again
      unstick.mco.diagnosis_info:
      delegate_to: localhost
      register: diagnosis

    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    - name: The orphan has an owner, and no node rebooted
      ansible.builtin.assert:
        that:
          - diagnosis.status == 'healthy'
          - lab_status.writes | select('search', 'kubeletconfigs') | list | length == 2
          - lab_status.total_reboots == 0
          - lab_status.converged
          - lab_status.pools.values() | selectattr('paused') | list == []
        fail_msg: "{{ lab_status | to_json }}"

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

    - name: The variables are gone, and no node rebooted for it
      ansible.builtin.assert:
        that:
          - diagnosis.status == 'healthy'
          - "'patch daemonsets machine-config-daemon' in lab_status.writes"
          - lab_status.total_reboots == 0
          - lab_status.converged
        fail_msg: "{{ lab_status | to_json }}"

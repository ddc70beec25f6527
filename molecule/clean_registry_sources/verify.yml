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

    - name: One list is left, and each node rebooted once for it
      ansible.builtin.assert:
        that:
          - diagnosis.status == 'healthy'
          - "'patch images cluster' in lab_status.writes"
          - lab_status.reboots.values() | unique | list == [1]
          - lab_status.converged
        fail_msg: "{{ lab_status | to_json }}"

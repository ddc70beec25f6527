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

    - name: One KubeletConfig is left, and each worker and infra node rebooted once for it
      ansible.builtin.assert:
        that:
          - diagnosis.status == 'healthy'
          - lab_status.total_reboots == 3
          - lab_status.most_reboots == 1
          - lab_status.converged
          - lab_status.pools.values() | selectattr('paused') | list == []
        fail_msg: "{{ lab_status | to_json }}"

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

    - name: The orphan and its finalizer are back, and no node rebooted
      ansible.builtin.assert:
        that:
          - diagnosis.findings | map(attribute='rule') | sort == ['finalizer_stale', 'generated_config_orphaned']
          - lab_status.total_reboots == 0
          - lab_status.converged
          - lab_status.pools.values() | selectattr('paused') | list == []
        fail_msg: "{{ lab_status | to_json }}"

---
- name: Verify
  hosts: lab
  tasks:
    - name: Diagnose
      unstick.mco.diagnosis_info:
      delegate_to: localhost
      register: diagnosis

    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    - name: Old rendered configs are gone, and those in use are not
      vars:
        deleted: "{{ lab_status.writes | select('match', 'delete machineconfigs ') | map('split') | map('last') }}"
      ansible.builtin.assert:
        that:
          - deleted | length > 0
          - deleted | reject('match', 'rendered-') | length == 0
          - deleted | intersect(diagnosis.pools | map(attribute='target_config')) | length == 0
          - lab_status.total_reboots == 0
          - lab_status.converged
        fail_msg: "{{ lab_status | to_json }}"

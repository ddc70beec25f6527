---
- name: Verify
  hosts: lab
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    - name: Each node of the two pools has rebooted once, the canaries first
      ansible.builtin.assert:
        that:
          - lab_status.converged
          - "lab_status.writes | select('match', 'patch nodes') | map('split') | map('last') | list == moved"
          - lab_status.most_reboots == 1
          - lab_status.total_reboots == 3
        fail_msg: "{{ lab_status | to_json }}"
      vars:
        moved: [worker-1, infra-0, worker-0]

---
- name: Verify
  hosts: labs
  vars:
    fleet: "{{ lookup('file', mco_report_dir ~ '/fleet/index.json') | from_json }}"
    clusters: "{{ dict(fleet.clusters | map(attribute='host') | zip(fleet.clusters)) }}"
    # A run's id begins with the time at which it began, and its report has the time of its last look.
    began: "{{ clusters[inventory_hostname].run.id[:15] | replace('-', '') }}"
    canary_ended: "{{ clusters.staging.observed_at | regex_replace('[^0-9]', '') }}"
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    - name: Each living cluster was repaired once, and none was begun before the canary was done
      ansible.builtin.assert:
        that:
          - clusters.dead.error is search('Connection refused')
          - clusters[inventory_hostname].status == 'healthy'
          - clusters[inventory_hostname].outcome == 'repaired'
          - inventory_hostname == 'staging' or began | int >= canary_ended | int
          - lab_status.writes | select('eq', 'patch daemonsets machine-config-daemon') | list | length == 1
          - lab_status.total_reboots == 0
        fail_msg: "{{ lab_status | to_json }}"

---
- name: Check
  ansible.builtin.import_playbook: unstick.mco.health_check

- name: Approve
  hosts: mco_clusters
  vars:
    fleet: "{{ lookup('file', mco_report_dir ~ '/fleet/index.json') | from_json }}"
  tasks:
    - name: The dead cluster hides no other
      ansible.builtin.assert:
        that:
          - fleet.counts.unknown == 1
          - fleet.causes | map(attribute='rule') | list == ['daemon_proxy_stale']
          - fleet.causes[0].clusters == ['east', 'staging', 'west']

    - name: Approve each cluster's plan
      ansible.builtin.set_fact:
        mco_approved_plan: >-
          {{ dict(fleet.clusters | map(attribute='host') | zip(fleet.clusters | map(attribute='plan.digest'))) }}

- name: Repair
  ansible.builtin.import_playbook: unstick.mco.remediate

---
- name: Verify
  hosts: lab
  vars:
    report: "{{ lookup('file', mco_report_dir ~ '/lab.json') | from_json }}"
  module_defaults:
    group/unstick.mco.mco:
      kubeconfig: "{{ lab_folder }}/kubeconfig"
  tasks:
    - name: List the pools and nodes
      unstick.mco.pool_info:
      delegate_to: localhost
      register: state

    - name: The report names the Image as the cause of the two dead nodes
      ansible.builtin.assert:
        that:
          - report.status == 'stuck'
          - report.findings[0].rule == 'registry_entry_invalid'
          - "report.findings[0].objects[0] == {'kind': 'Image', 'name': 'cluster'}"
          - report.plan.reboots == 2
          - report.nodes == state.nodes
          - state.nodes | rejectattr('ready') | list | length == 2

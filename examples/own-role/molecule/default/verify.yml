---
- name: Verify
  hosts: mco_clusters
  gather_facts: false
  tasks:
    - name: Ask the lab what happened
      ansible.builtin.command:
        argv: [unstick-mco-lab, status, --settle, "--dir={{ lab_folder }}"]
      delegate_to: localhost
      register: lab_status
      changed_when: false

    - name: The daemons were repaired, and no node rebooted
      ansible.builtin.assert:
        that:
          - "'patch daemonsets machine-config-daemon' in status.writes"
          - status.converged
          - status.total_reboots == 0
      vars:
        status: "{{ lab_status.stdout | from_json }}"

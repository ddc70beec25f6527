---
- name: Converge
  hosts: mco_clusters
  tasks:
    - name: List the runs
      unstick.mco.undo:
      delegate_to: localhost
      register: recorded

    - name: Revert the first
      ansible.builtin.import_role:
        name: unstick.mco.undo
      vars:
        mco_run_id: "{{ recorded.runs[0].id }}"

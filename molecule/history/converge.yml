---
- name: Converge
  hosts: mco_clusters
  tasks:
    - name: Tell the history of the workers
      ansible.builtin.include_role:
        name: unstick.mco.history
      vars:
        history_pools: [worker]

    - name: The latest rollout waits in the paused pool, and the page draws it
      ansible.builtin.assert:
        that:
          - history_result.history[0].state == 'paused'
          - history_result.history[0].sources | length == 1
          - "'timeline' in lookup('file', mco_report_dir ~ '/lab.html')"

---
- name: Converge
  hosts: mco_clusters
  vars:
    manifest: "{{ playbook_dir }}/../preflight/manifests/motd.yml"
  tasks:
    - name: Have the change made in a moment, so that the wait starts before the controller can react
      ansible.builtin.command:
        argv: ["{{ lab_python }}", "{{ playbook_dir }}/apply_later.py", "{{ lab_folder }}/kubeconfig", "{{ manifest }}"]
      delegate_to: localhost
      async: 180
      poll: 0
      changed_when: true

    - name: Wait for the change
      ansible.builtin.include_role:
        name: unstick.mco.pool_wait
      vars:
        mco_manifests: "{{ manifest }}"

    - name: Wait again, with no time to do it in
      unstick.mco.pool_wait:
        objects: [50-motd]
        timeout: 0
      delegate_to: localhost
      register: again

    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    - name: The first wait ended with the rollout, and neither wrote anything
      ansible.builtin.assert:
        that:
          - again.pools | rejectattr('updated') | length == 0
          - lab_status.total_reboots == again.pools | sum(attribute='machine_count') > 0
          - lab_status.writes == ['create machineconfigs 50-motd']
          - lab_status.converged
        fail_msg: "{{ lab_status | to_json }}"

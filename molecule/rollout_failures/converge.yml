---
- name: Converge
  hosts: mco_clusters
  tasks:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../_lab/status.yml

    - name: Keep the pools as they were
      ansible.builtin.set_fact:
        pools_before: "{{ lab_status.pools }}"

    - name: Roll out a change that kills its node, and one that fails the gate
      ansible.builtin.include_tasks: tasks/failure.yml
      loop:
        - manifest: "{{ playbook_dir }}/manifests/missing-script.yml"
          why: worker-0 has not come back
        - manifest: "{{ playbook_dir }}/../preflight/manifests/motd.yml"
          why: "worker-0 failed your gate: the task 'Ask Ceph' failed"
      loop_control:
        loop_var: change

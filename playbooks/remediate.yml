---
- name: Triage a fleet
  hosts: &clusters "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Find the canary and the waves
      ansible.builtin.import_role:
        name: unstick.mco.remediate
        tasks_from: triage

- name: Repair the Machine Config Operator
  hosts: "{{ remediate_own_order.pattern | default(remediate_clusters) }}"
  serial: "{{ remediate_own_order.sizes | default(1) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    remediate_clusters: *clusters
    # Where triage had no host to run on, the order is still that of an earlier import of this playbook.
    remediate_own_order: >-
      {{ hostvars.localhost.remediate_order
         if hostvars.localhost.remediate_order.clusters | default('') == remediate_clusters else {} }}
  tasks:
    - name: Repair the clusters
      ansible.builtin.import_role:
        name: unstick.mco.remediate
        rolespec_validate: false  # The module checks the same options, without a further task for each host.

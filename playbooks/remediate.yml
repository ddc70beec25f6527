---
- name: Triage a fleet
  hosts: &clusters >-
    {{ mco_hosts | default('mco_clusters' if 'mco_clusters' in groups else 'all' if groups.all else 'localhost', true) }}
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Find the canary and the waves
      ansible.builtin.import_role:
        name: unstick.mco.remediate
        tasks_from: triage

- name: Repair the Machine Config Operator
  hosts: "{{ hostvars.localhost.remediate_order.pattern | default(remediate_clusters) }}"
  serial: "{{ hostvars.localhost.remediate_order.sizes | default(1) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    remediate_clusters: *clusters
  tasks:
    - name: Repair the clusters
      ansible.builtin.import_role:
        name: unstick.mco.remediate
        rolespec_validate: false  # The module checks the same options, without a further task for each host.

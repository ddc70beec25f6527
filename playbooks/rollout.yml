---
- name: Triage a fleet
  hosts: &clusters "{{ lookup('unstick.mco.clusters') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Find the canary and the waves
      ansible.builtin.import_role:
        name: unstick.mco.rollout
        tasks_from: triage

- name: Roll the change out
  hosts: "{{ __mco_order.pattern | default(__mco_clusters) }}"
  serial: "{{ __mco_order.sizes | default('100%' if __mco_reads_only else 1) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __mco_clusters: *clusters
    # Where triage had no host to run on, the order is still that of an earlier import of this playbook.
    __mco_order: >-
      {{ hostvars.localhost.rollout_order
         if hostvars.localhost.rollout_order.clusters | default('') == __mco_clusters else {} }}
    # Tags that leave out the repair leave out triage too. One stuck cluster must then not end the play for the rest.
    __mco_reads_only: >-
      {{ 'repair' in ansible_skip_tags or ansible_run_tags is subset(['diagnose', 'verify', 'report']) }}
  roles:
    - unstick.mco.rollout

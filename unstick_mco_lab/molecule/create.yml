---
# Starts a lab, and gives molecule's later steps the host lab in the group mco_clusters.
- name: Start the lab
  hosts: localhost
  gather_facts: false
  vars:
    lab_home: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    lab_command: ["{{ ansible_playbook_python }}", -m, unstick_mco_lab]
    lab_options:
      - --dir={{ lab_home }}/lab
      - --scenario={{ lab_scenario | default('healthy') }}
      - --release={{ lab_release | default('') }}
      - --nodes={{ lab_nodes | default('') }}
  module_defaults:
    ansible.builtin.command:
      chdir: "{{ playbook_dir }}/../.."
  tasks:
    - name: Load the scenario
      ansible.builtin.command:
        argv: "{{ lab_command + ['up', '--hours=1'] + lab_options | reject('search', '=$') | list }}"
      changed_when: true

    - name: Ask for its inventory
      ansible.builtin.command:
        argv: "{{ lab_command + ['inventory', lab_options[0], '--user', lab_tier | default('repair-nodes')] }}"
      register: lab_inventory
      changed_when: false

    - name: Hand the inventory to molecule
      ansible.builtin.copy:
        content: "{{ lab_inventory.stdout }}"
        dest: "{{ lab_home }}/inventory/lab.json"
        mode: "0600"

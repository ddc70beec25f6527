---
- name: Start the lab
  hosts: lab
  tasks:
    - name: Load the scenario
      ansible.builtin.import_tasks: command.yml
      vars:
        lab_arguments: [up, --scenario, "{{ lab_scenario }}", --flavour, "{{ lab_flavour }}", --hours, "1"]

---
scenario:
  name: fleet
  test_sequence: [create, converge, verify, destroy]
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
  playbooks:
    create: create.yml
    destroy: destroy.yml

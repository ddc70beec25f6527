---
# What every scenario shares. A scenario's vars.yml names its lab scenario and the mco_* variables.
prerun: false
dependency:
  enabled: false
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.build/collections
  cfg:
    defaults:
      gathering: explicit
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/molecule/_lab/inventory.yml
        - --extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/vars.yml
  playbooks:
    create: ../../unstick_mco_lab/molecule/create.yml
    side_effect: ../_lab/nothing_written.yml
    destroy: ../../unstick_mco_lab/molecule/destroy.yml
scenario:
  # side_effect reads the audit log: neither --check nor the second run may write.
  test_sequence: [create, check, side_effect, converge, verify, idempotence, side_effect, destroy]

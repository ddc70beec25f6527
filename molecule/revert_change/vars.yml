---
lab_scenario: fatal_change
lab_release: "4.20"
mco_revert: [MachineConfig/99-worker-registries]
mco_max_reboots: 1

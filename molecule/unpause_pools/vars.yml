---
lab_scenario: paused_with_change
lab_flavour: "4.20"
mco_unpause: [worker]
mco_max_reboots: 3

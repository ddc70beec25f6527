---
lab_scenario: paused_with_change
lab_release: "4.20"
mco_unpause: [worker]
mco_max_reboots: 3

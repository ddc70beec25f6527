---
lab_scenario: healthy
lab_release: "4.20"
mco_soak: 1
mco_stuck_after: 5
mco_max_reboots: 3

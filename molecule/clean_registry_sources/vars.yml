---
lab_scenario: both_registry_lists
lab_release: "4.6"
lab_tier: repair-api
mco_registry_keep: blocked
mco_max_reboots: 7
mco_allow_control_plane: true

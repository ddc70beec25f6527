---
lab_scenario: incident_b
lab_release: "4.6"
mco_max_reboots: 6
mco_allow_control_plane: true
mco_fail_on: warning

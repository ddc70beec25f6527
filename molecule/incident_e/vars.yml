---
lab_scenario: incident_e
lab_release: "4.6"
mco_max_reboots: 2
mco_allow_control_plane: true
mco_fail_on: warning

---
lab_scenario: incident_d
lab_release: "4.20"
mco_max_reboots: 3
mco_allow_control_plane: true
mco_fail_on: warning
recover_nodes_drift_repair: force

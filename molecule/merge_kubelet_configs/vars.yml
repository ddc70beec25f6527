---
lab_scenario: three_kubelet_configs
lab_release: "4.6"
lab_tier: repair-api
mco_max_reboots: 3

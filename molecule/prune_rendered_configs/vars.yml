---
lab_scenario: three_kubelet_configs
lab_tier: repair-api
lab_release: "4.20"
mco_prune_keep: 0

---
lab_scenario: blocked_drain
lab_release: "4.20"
lab_tier: repair-workloads
mco_delete_pods: [shop/database-0]
mco_max_reboots: 3

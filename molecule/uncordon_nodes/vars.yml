---
lab_scenario: cordoned_node
lab_release: "4.20"
mco_max_reboots: 2
mco_uncordon: [worker-0]

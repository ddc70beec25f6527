---
lab_scenario: healthy
lab_release: "4.20"
mco_manifests: "{{ playbook_dir }}/../preflight/manifests/motd.yml"
mco_canary_nodes: [worker-1]
mco_canary_gate: tasks/gate.yml
mco_soak: 1
mco_max_reboots: 3

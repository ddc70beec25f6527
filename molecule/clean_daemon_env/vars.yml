---
lab_scenario: stale_daemon_proxy
lab_release: "4.6"
lab_tier: repair-api

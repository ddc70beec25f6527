---
lab_scenario: selector_overwritten
lab_release: "4.20"
lab_tier: repair-api

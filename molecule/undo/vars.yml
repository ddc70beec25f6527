---
lab_scenario: selector_overwritten
lab_release: "4.6"
lab_tier: repair-api

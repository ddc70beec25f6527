---
lab_scenario: selector_overwritten
lab_flavour: "4.20"
lab_tier: repair-api

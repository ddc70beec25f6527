---
lab_scenario: selector_overwritten
lab_flavour: "4.6"
lab_tier: repair-api

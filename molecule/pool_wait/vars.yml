---
lab_scenario: healthy
lab_tier: diagnose
lab_flavour: "4.20"

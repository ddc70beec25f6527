---
lab_scenario: healthy
lab_flavour: "4.20"

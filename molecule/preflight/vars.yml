---
lab_scenario: healthy
lab_tier: diagnose
lab_flavour: "4.20"
mco_report_dir: "{{ lab_folder }}-reports"

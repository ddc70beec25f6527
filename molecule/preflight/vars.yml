---
lab_scenario: healthy
lab_tier: diagnose
lab_release: "4.20"
mco_report_dir: "{{ lab_folder }}-reports"

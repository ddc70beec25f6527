---
lab_scenario: paused_with_change
lab_tier: diagnose
lab_release: "4.20"
mco_report_dir: "{{ lab_folder }}-reports"

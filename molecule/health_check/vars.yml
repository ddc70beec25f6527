---
lab_scenario: incident_e
lab_release: "4.6"
lab_tier: diagnose
mco_fail_on: never
mco_report_dir: "{{ lab_folder }}-reports"

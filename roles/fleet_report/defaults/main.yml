---
fleet_report_report_dir: "{{ mco_report_dir | default('') }}"

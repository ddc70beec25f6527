---
health_check_fail_on: "{{ mco_fail_on | default('') }}"
health_check_report_dir: "{{ mco_report_dir | default('') }}"

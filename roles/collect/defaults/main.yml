---
collect_source: "{{ mco_source | default('') }}"
collect_report_dir: "{{ mco_report_dir | default('') }}"

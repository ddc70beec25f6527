---
remediate_max_reboots: "{{ mco_max_reboots | default('') }}"
remediate_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"
remediate_fail_on: "{{ mco_fail_on | default('') }}"
remediate_report_dir: "{{ mco_report_dir | default('') }}"
remediate_triage: false

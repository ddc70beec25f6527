---
preflight_manifests: "{{ mco_manifests | default('') }}"
preflight_deletions: "{{ mco_deletions | default('') }}"
preflight_fail_on: "{{ mco_fail_on | default('') }}"
preflight_report_dir: "{{ mco_report_dir | default('') }}"

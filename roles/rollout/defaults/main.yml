---
rollout_manifests: "{{ mco_manifests | default('') }}"
rollout_deletions: "{{ mco_deletions | default('') }}"
rollout_max_reboots: "{{ mco_max_reboots | default('') }}"
rollout_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"
rollout_fail_on: "{{ mco_fail_on | default('') }}"
rollout_report_dir: "{{ mco_report_dir | default('') }}"
rollout_triage: false

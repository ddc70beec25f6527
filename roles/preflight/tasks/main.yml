---
- name: Judge the change, or readiness to upgrade
  unstick.mco.preflight:
    manifests: "{{ preflight_manifests }}"
    deletions: "{{ preflight_deletions }}"
    fail_on: "{{ preflight_fail_on }}"
    report_dir: "{{ preflight_report_dir }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

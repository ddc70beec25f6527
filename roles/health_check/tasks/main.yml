---
- name: Diagnose the Machine Config Operator
  unstick.mco.health_check:
    fail_on: "{{ health_check_fail_on }}"
    report_dir: "{{ health_check_report_dir }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

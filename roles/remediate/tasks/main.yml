---
- name: Repair the Machine Config Operator
  unstick.mco.remediate:
    max_reboots: "{{ remediate_max_reboots }}"
    allow_control_plane: "{{ remediate_allow_control_plane }}"
    fail_on: "{{ remediate_fail_on }}"
    report_dir: "{{ remediate_report_dir }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

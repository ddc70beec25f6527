---
- name: Repair every cluster
  block:
    - name: Run {{ remediate_triage | ternary('triage, which writes nothing', 'the repairs') }}
      unstick.mco.remediate:
        triage: "{{ remediate_triage }}"
        max_reboots: "{{ remediate_max_reboots }}"
        allow_control_plane: "{{ remediate_allow_control_plane }}"
        fail_on: "{{ remediate_fail_on }}"
        report_dir: "{{ remediate_report_dir }}"
      delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"
  always:
    - name: Sum up  # noqa: run-once[task] (under the free strategy it runs for each host, and the last one wins)
      unstick.mco.fleet_report:
        results_of: remediate
        report_dir: "{{ remediate_report_dir }}"
      delegate_to: localhost
      run_once: true

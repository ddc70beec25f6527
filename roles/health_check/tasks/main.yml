---
- name: Check every cluster
  block:
    - name: Diagnose the Machine Config Operator
      unstick.mco.health_check:
        fail_on: "{{ health_check_fail_on }}"
        report_dir: "{{ health_check_report_dir }}"
      delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"
  always:
    - name: Sum up  # noqa: run-once[task] (under the free strategy it runs for each host, and the last one wins)
      unstick.mco.fleet_report:
        results_of: health_check
        report_dir: "{{ health_check_report_dir }}"
      delegate_to: localhost
      run_once: true

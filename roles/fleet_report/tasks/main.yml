---
- name: Sum up the earlier jobs  # noqa: run-once[task] (the playbook's strategy is linear)
  unstick.mco.fleet_report:
    results_of: artifacts
  vars:
    __mco_role: fleet_report  # The other options come from the fleet_report_* variables.
  delegate_to: localhost
  run_once: true
  register: fleet_report_result

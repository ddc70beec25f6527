---
- name: Sum up the earlier jobs  # noqa: run-once[task] (the playbook's strategy is linear)
  unstick.mco.fleet_report:
    results_of: artifacts
    report_dir: "{{ fleet_report_report_dir }}"
  delegate_to: localhost
  run_once: true

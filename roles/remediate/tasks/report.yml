---
- name: Sum up  # noqa: run-once[task] (under the free strategy it runs for each host, and the last one wins)
  unstick.mco.fleet_report:
    results_of: "{{ role_path | basename }}"
    report_dir: "{{ lookup('ansible.builtin.vars', role_path | basename ~ '_report_dir') }}"
  delegate_to: localhost
  run_once: true

---
- name: Sum up  # noqa: run-once[task] (under the free strategy it runs for each host, and the last one wins)
  unstick.mco.fleet_report:
    results_of: "{{ role_path | basename }}"
  vars:
    __mco_summed_up: "{{ role_path | basename }}"  # The other options come from that role's variables.
  delegate_to: localhost
  run_once: true

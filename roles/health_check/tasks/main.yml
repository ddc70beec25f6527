---
- name: Check every cluster
  block:
    - name: Diagnose the Machine Config Operator
      unstick.mco.health_check:
      vars:
        __mco_role: health_check  # The options come from the health_check_* variables.
      delegate_to: "{{ health_check_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
      register: health_check_result
  always:
    # Ansible prints all of a failed task's result, so the module hands the report over in a file.
    - name: Keep the result of a failed task
      ansible.builtin.set_fact:
        health_check_result: "{{ lookup('ansible.builtin.file', health_check_result.stored_in) | from_json }}"
      when: health_check_result.stored_in is defined

    - name: Sum up  # noqa: run-once[task] (under the free strategy it runs for each host, and the last one wins)
      unstick.mco.fleet_report:
        results_of: health_check
      vars:
        __mco_summed_up: health_check  # The other options come from the health_check_* variables.
      delegate_to: localhost
      run_once: true

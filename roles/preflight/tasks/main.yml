---
- name: Run the preflight
  block:
    - name: Judge the change, or readiness to upgrade
      unstick.mco.preflight:
      vars:
        __mco_role: preflight  # The options come from the preflight_* variables.
      delegate_to: "{{ preflight_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
      register: preflight_result
  always:
    # Ansible prints all of a failed task's result, so the module hands the report over in a file.
    - name: Keep the result of a failed task
      ansible.builtin.set_fact:
        preflight_result: "{{ lookup('ansible.builtin.file', preflight_result.stored_in) | from_json }}"
      when: preflight_result.stored_in is defined

    - name: Sum up  # noqa: run-once[task] (under the free strategy it runs for each host, and the last one wins)
      unstick.mco.fleet_report:
        results_of: preflight
      vars:
        __mco_summed_up: preflight  # The other options come from the preflight_* variables.
      delegate_to: localhost
      run_once: true

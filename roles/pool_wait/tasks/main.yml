---
- name: Follow the rollout
  block:
    - name: Wait for the pools
      unstick.mco.pool_wait:
      vars:
        __mco_role: pool_wait  # The options come from the pool_wait_* variables.
      delegate_to: "{{ pool_wait_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
      register: pool_wait_result
  always:
    # Ansible prints all of a failed task's result, so the module hands the report over in a file.
    - name: Keep the result of a failed task
      ansible.builtin.set_fact:
        pool_wait_result: "{{ lookup('ansible.builtin.file', pool_wait_result.stored_in) | from_json }}"
      when: pool_wait_result.stored_in is defined

---
- name: Work on the recorded runs
  block:
    - name: List the recorded runs, or revert one
      unstick.mco.undo:
      vars:
        __mco_role: undo  # The options come from the undo_* variables.
      delegate_to: "{{ undo_delegate_to | default(mco_delegate_to | default('localhost', true), true) }}"
      register: undo_result
  always:
    # Ansible prints all of a failed task's result, so the module hands the report over in a file.
    - name: Keep the result of a failed task
      ansible.builtin.set_fact:
        undo_result: "{{ lookup('ansible.builtin.file', undo_result.stored_in) | from_json }}"
      when: undo_result.stored_in is defined

---
- name: Run one stage
  block:
    - name: Call the module of the role that is running
      ansible.builtin.import_tasks: "{{ role_path }}/tasks/module.yml"
  always:
    # Ansible prints all of a failed task's result, so the module hands the report over in a file.
    - name: Keep the result  # noqa: var-naming[no-jinja]
      ansible.builtin.set_fact:
        "{{ role_path | basename }}_result": >-
          {{ lookup('ansible.builtin.file', __mco_call.stored_in) | from_json
             if __mco_call.stored_in is defined else __mco_call }}
      when: __mco_call is not skipped

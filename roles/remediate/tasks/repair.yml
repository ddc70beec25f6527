---
- name: Note the hooks that the diagnosis found
  ansible.builtin.set_fact:
    __mco_hooks: "{{ __mco_call.hooks | default({}) }}"

- name: Repair between the hooks
  block:
    - name: Run your tasks before the repair
      ansible.builtin.include_tasks:
        file: "{{ __mco_hooks.before_repair }}"
        apply: &hook
          delegate_to: localhost
          tags: [repair]
      when: __mco_hooks.before_repair is defined

    # The Lease, the pause and every write are inside this one call, so that a kill at any point is safe.
    - name: Make the repairs
      ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/call.yml"
      vars:
        __mco_stage: repair

    - name: Ask your gate, if a canary waits for it
      ansible.builtin.include_tasks:
        file: "{{ role_path }}/../rollout/tasks/gate.yml"
        apply:
          tags: [repair]
      when: __mco_call.at_gate | default('') != ''
  always:
    - name: Run your tasks after the repair
      ansible.builtin.include_tasks:
        file: "{{ __mco_hooks.after_repair }}"
        apply: *hook
      when: __mco_hooks.after_repair is defined

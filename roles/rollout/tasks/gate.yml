---
# Between two calls of the module the pools stay paused, and are marked as waiting for this gate.
- name: Name the canary for your gate
  ansible.builtin.set_fact:
    rollout_canary: "{{ __mco_call.at_gate }}"

- name: Judge the canary
  block:
    - name: Run your gate
      ansible.builtin.include_tasks:
        file: "{{ __mco_hooks.canary_gate }}"
        apply:
          delegate_to: localhost
          tags: [repair]

    - name: Note that the canary has passed
      ansible.builtin.set_fact:
        __mco_gate:
          gate_passed: "{{ rollout_canary }}"
  rescue:
    # The task's name only: its output may hold a secret, and Ansible has shown it.
    - name: Note that the canary has failed
      ansible.builtin.set_fact:
        __mco_gate:
          gate_failed: the task '{{ ansible_failed_task.name | default('', true) }}' failed

- name: Go on, or take the change back
  ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/call.yml"
  vars:
    __mco_stage: repair
    __mco_verdict: "{{ __mco_gate }}"

- name: Judge the next canary
  ansible.builtin.include_tasks:
    file: "{{ role_path }}/tasks/gate.yml"
    apply:
      tags: [repair]
  when: __mco_call.at_gate | default('') != ''

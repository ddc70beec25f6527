---
- name: Decide the order of the repairs
  tags: [repair]
  block:
    - name: Forget the order of an earlier triage  # noqa: run-once[task] var-naming[no-jinja]
      ansible.builtin.set_fact:
        "{{ role_path | basename }}_order": {}
      delegate_to: localhost
      delegate_facts: true
      run_once: true

    - name: Go straight on with a single cluster
      ansible.builtin.meta: end_play
      when: ansible_play_hosts_all | length == 1

    - name: Look at every cluster before any is written to
      block:
        - name: Find out whether a repair is due
          ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/call.yml"
          vars:
            __mco_stage: triage
      always:
        - name: Report
          ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/report.yml"

    - name: Put the clusters in order  # noqa: run-once[task] (the playbook's strategy is linear)
      unstick.mco.fleet_waves:
        canaries: "{{ lookup('ansible.builtin.vars', role_path | basename ~ '_canaries', default='') }}"
        wave_size: "{{ lookup('ansible.builtin.vars', role_path | basename ~ '_wave_size', default='') }}"
        results_of: "{{ role_path | basename }}"
      delegate_to: localhost
      run_once: true
      register: __mco_waves

    - name: Keep the waves  # noqa: var-naming[no-jinja]
      ansible.builtin.set_fact:
        "{{ role_path | basename }}_waves": "{{ __mco_waves }}"

    - name: Hand the order to the next play  # noqa: run-once[task] var-naming[no-jinja]
      ansible.builtin.set_fact:
        "{{ role_path | basename }}_order": "{{ __mco_waves | combine({'clusters': lookup('unstick.mco.clusters')}) }}"
      delegate_to: localhost
      delegate_facts: true
      run_once: true

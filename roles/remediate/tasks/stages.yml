---
# The single-repair roles import this file too. Each role names its own module in its tasks/module.yml.
# The paths are whole, or Ansible would take a file of the same name from beside the playbook.

# Every other stage needs the diagnosis, whichever tags select it. The task skips itself where no stage is selected.
- name: Diagnose
  ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/diagnose.yml"
  tags: [diagnose, always]

# Without a diagnosis the next two stages are entered, and refuse: skipping them would look like a pass.
- name: Repair, if a repair is due
  ansible.builtin.include_tasks:
    file: "{{ role_path }}/../remediate/tasks/repair.yml"
    apply:
      tags: [repair]
  when: __mco_call.next_stage | default('repair') == 'repair'
  tags: [repair]

- name: Verify, if anything was changed
  ansible.builtin.include_tasks:
    file: "{{ role_path }}/../remediate/tasks/verify.yml"
    apply:
      tags: [verify]
  when: __mco_call.next_stage | default('verify') == 'verify'
  tags: [verify]

---
# The role rollout imports this file, triage.yml and report.yml too.
- name: Repair every cluster
  block:
    - name: Diagnose, repair and verify
      ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/stages.yml"
  always:
    - name: Report
      ansible.builtin.import_tasks: "{{ role_path }}/../remediate/tasks/report.yml"
      tags: [report]

---
- name: Repair every cluster
  block:
    - name: Diagnose, repair and verify
      ansible.builtin.import_tasks: stages.yml
  always:
    - name: Report
      ansible.builtin.import_tasks: report.yml
      tags: [report]

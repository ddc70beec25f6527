---
- name: Repair the clusters
  ansible.builtin.import_playbook: unstick.mco.remediate
  vars:
    # Nothing but the plans that the workflow's health check published.
    mco_approved_plan: artifacts

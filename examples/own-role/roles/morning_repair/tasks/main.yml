---
- name: Repair whatever costs no reboot
  ansible.builtin.include_role:
    name: unstick.mco.remediate
  vars:
    remediate_max_reboots: 0

- name: Insist on a healthy cluster
  unstick.mco.health_check:
    fail_on: warning
  delegate_to: localhost

---
- name: Ask Ceph
  ansible.builtin.fail:
    msg: HEALTH_WARN after the update of {{ rollout_canary }}

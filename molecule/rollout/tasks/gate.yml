---
- name: Note the canary
  ansible.builtin.set_fact:
    gated_canaries: "{{ gated_canaries | default([]) + [rollout_canary] }}"

---
# An after hook. It also runs when the before hook failed.
- name: End the silence
  ansible.builtin.command:
    argv: [amtool, "--alertmanager.url={{ alertmanager_url }}", silence, expire, "{{ silence.stdout }}"]
  changed_when: true
  when: silence.rc | default(1) == 0

---
# A before hook. Set alertmanager_url for each cluster in the inventory.
- name: Silence the alerts that a rollout raises
  ansible.builtin.command:
    argv:
      - amtool
      - --alertmanager.url={{ alertmanager_url }}
      - silence
      - add
      - --duration=2h
      - --comment=unstick.mco is repairing {{ inventory_hostname }}
      - alertname=~"KubeNodeNotReady|KubeNodeUnreachable"
  changed_when: true
  register: silence

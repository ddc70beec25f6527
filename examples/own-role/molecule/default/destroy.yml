---
- name: Stop the lab
  ansible.builtin.import_playbook: "{{ lookup('ansible.builtin.pipe', 'unstick-mco-lab playbook destroy') }}"

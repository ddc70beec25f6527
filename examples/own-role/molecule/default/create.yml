---
- name: Start a lab whose daemons have a stale proxy
  ansible.builtin.import_playbook: "{{ lookup('ansible.builtin.pipe', 'unstick-mco-lab playbook create') }}"
  vars:
    lab_scenario: stale_daemon_proxy
    lab_release: "4.20"
    lab_nodes: master=1,worker=1

---
- name: Stop the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop its processes
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - -m
          - unstick_mco_lab
          - down
          - --dir={{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/lab
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true

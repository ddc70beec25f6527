---
- name: Start a small lab for each cluster
  hosts: labs
  tasks:
    - name: Load the scenario
      ansible.builtin.import_tasks: ../_lab/command.yml
      vars:
        lab_arguments: [up, --scenario, stale_daemon_proxy, --release, "4.6", --nodes, "master=1,worker=1", --hours, "1"]

- name: Make a dead cluster
  hosts: dead
  tasks:
    - name: Find a loopback port on which nothing listens
      ansible.builtin.command:
        argv: ["{{ lab_python }}", -c, "from unstick_mco_lab.process import free_ports; print(*free_ports(1))"]
        chdir: "{{ lab_root }}"
      delegate_to: localhost
      register: free_port
      changed_when: false

    - name: Point a kubeconfig at it
      ansible.builtin.copy:
        content: "{{ lookup('file', living) | regex_replace('(?<=127.0.0.1:)[0-9]+', free_port.stdout) }}"
        dest: "{{ mco_kubeconfig }}"
        mode: "0600"
      vars:
        living: "{{ hostvars.east.mco_kubeconfig }}"
      delegate_to: localhost

---
all:
  vars:
    lab_folder: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/lab"
    lab_root: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
    lab_python: "{{ ansible_playbook_python }}"
mco_clusters:
  hosts:
    lab:
      mco_kubeconfig: "{{ lab_folder }}/kubeconfig"
      mco_timeout: 180
      mco_settle_timeout: 120

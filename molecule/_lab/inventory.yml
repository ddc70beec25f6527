---
all:
  vars:
    lab_folder: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/lab"
    lab_root: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
    # The tier of rbac/ that the scenario runs under; its vars.yml names a lower one where that is enough.
    lab_tier: repair-nodes
    lab_python: "{{ ansible_playbook_python }}"
mco_clusters:
  hosts:
    lab:
      mco_kubeconfig: "{{ lab_folder }}/lab-state/control-plane/{{ lab_tier }}.kubeconfig"
      mco_ssh_config: "{{ lab_folder }}/lab-state/access/ssh/config"
      mco_recheck_after: 1
      mco_timeout: 180
      mco_settle_timeout: 120

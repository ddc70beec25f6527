---
all:
  vars:
    lab_folder: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/{{ inventory_hostname }}"
    lab_root: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
    lab_python: "{{ ansible_playbook_python }}"
    mco_report_dir: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/reports"
    mco_canaries: [staging]
    mco_wave_size: 2
    mco_settle_timeout: 120
mco_clusters:
  hosts:
    dead:
      mco_kubeconfig: "{{ lab_folder }}.kubeconfig"
      mco_fail_on: never  # Molecule wants every play to pass.
  children:
    labs:
      hosts:
        east:
        west:
        staging:
      vars:
        mco_kubeconfig: "{{ lab_folder }}/lab-state/control-plane/repair-api.kubeconfig"

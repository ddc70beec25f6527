---
- name: Correct the daemons' proxy variables
  unstick.mco.clean_daemon_env:
    max_reboots: "{{ clean_daemon_env_max_reboots }}"
    allow_control_plane: "{{ clean_daemon_env_allow_control_plane }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

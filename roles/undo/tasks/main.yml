---
- name: List the recorded runs, or revert one
  unstick.mco.undo:
    run_id: "{{ undo_run_id }}"
    undo_unsafe: "{{ undo_unsafe }}"
    max_reboots: "{{ undo_max_reboots }}"
    allow_control_plane: "{{ undo_allow_control_plane }}"
  delegate_to: "{{ mco_delegate_to | default('localhost', true) }}"

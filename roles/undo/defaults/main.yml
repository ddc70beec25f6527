---
undo_run_id: "{{ mco_run_id | default('') }}"
undo_unsafe: "{{ mco_undo_unsafe | default('') }}"
undo_max_reboots: "{{ mco_max_reboots | default('') }}"
undo_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

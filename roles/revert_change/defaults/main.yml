---
revert_change_revert: "{{ mco_revert | default('') }}"
revert_change_max_reboots: "{{ mco_max_reboots | default('') }}"
revert_change_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

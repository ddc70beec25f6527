---
uncordon_nodes_uncordon: "{{ mco_uncordon | default('') }}"
uncordon_nodes_max_reboots: "{{ mco_max_reboots | default('') }}"
uncordon_nodes_allow_control_plane: "{{ mco_allow_control_plane | default('') }}"

---
argument_specs:
  main:
    short_description: Uncordon nodes that were left cordoned
    description:
      - Runs M(unstick.mco.uncordon_nodes), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      uncordon_nodes_uncordon:
        description:
          - "Nodes to uncordon although the Machine Config Operator did not cordon them."
          - Defaults to C(mco_uncordon).
        type: raw
      uncordon_nodes_max_reboots:
        description:
          - "How many node reboots or drains the run may cause."
          - Defaults to C(mco_max_reboots).
        type: raw
      uncordon_nodes_allow_control_plane:
        description:
          - "Whether control-plane nodes may be disrupted or have their files touched."
          - Defaults to C(mco_allow_control_plane).
        type: raw

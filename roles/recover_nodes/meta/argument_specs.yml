---
argument_specs:
  main:
    short_description: Recover stuck nodes, each with the least disruptive cure
    description:
      - Runs M(unstick.mco.recover_nodes), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      recover_nodes_nodes:
        description:
          - "Limit the repairs to these nodes."
          - Defaults to C(mco_nodes).
        type: raw
      recover_nodes_drift_repair:
        description:
          - "C(restore) rewrites drifted files; C(force) uses the force file and costs a reboot."
          - Defaults to C(mco_drift_repair).
        type: raw
      recover_nodes_max_reboots:
        description:
          - "How many node reboots or drains the run may cause."
          - Defaults to C(mco_max_reboots).
        type: raw
      recover_nodes_allow_control_plane:
        description:
          - "Whether control-plane nodes may be disrupted or have their files touched."
          - Defaults to C(mco_allow_control_plane).
        type: raw

---
argument_specs:
  main:
    short_description: Make the daemons' proxy variables match the cluster's proxy
    description:
      - Runs M(unstick.mco.clean_daemon_env), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      clean_daemon_env_max_reboots:
        description:
          - "How many node reboots or drains the run may cause."
          - Defaults to C(mco_max_reboots).
        type: raw
      clean_daemon_env_allow_control_plane:
        description:
          - "Whether control-plane nodes may be disrupted."
          - Defaults to C(mco_allow_control_plane).
        type: raw

---
argument_specs:
  main:
    short_description: Correct the registry lists of the Image config
    description:
      - Runs M(unstick.mco.clean_registry_sources), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      clean_registry_sources_registry_keep:
        description:
          - "C(allowed) or C(blocked): the list that survives a conflict."
          - Defaults to C(mco_registry_keep).
        type: raw
      clean_registry_sources_registry_allow:
        description:
          - "Entries to add to a surviving allow-list."
          - Defaults to C(mco_registry_allow).
        type: raw
      clean_registry_sources_max_reboots:
        description:
          - "How many node reboots or drains the run may cause."
          - Defaults to C(mco_max_reboots).
        type: raw
      clean_registry_sources_allow_control_plane:
        description:
          - "Whether control-plane nodes may be disrupted."
          - Defaults to C(mco_allow_control_plane).
        type: raw

---
argument_specs:
  main:
    short_description: Repair orphaned, outdated and missing generated MachineConfigs
    description:
      - Runs M(unstick.mco.fix_generated_configs), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      fix_generated_configs_orphans:
        description:
          - V(adopt) keeps an orphan's settings under a new owner, and V(delete) drops them.
          - Defaults to C(mco_orphans).
        type: raw
      fix_generated_configs_kubelet_overrides:
        description:
          - Per pool, the values that settle a conflict between the objects to be merged.
          - Defaults to C(mco_kubelet_overrides).
        type: raw
      fix_generated_configs_max_reboots:
        description:
          - How many node reboots or drains the run may cause.
          - Defaults to C(mco_max_reboots).
        type: raw
      fix_generated_configs_allow_control_plane:
        description:
          - Whether control-plane nodes may be disrupted.
          - Defaults to C(mco_allow_control_plane).
        type: raw

---
argument_specs:
  main:
    short_description: Delete old rendered MachineConfigs
    description:
      - Runs M(unstick.mco.prune_rendered_configs), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      prune_rendered_configs_keep:
        description:
          - "How many of each pool's newest rendered configs stay."
          - Defaults to C(mco_prune_keep).
        type: raw
      prune_rendered_configs_pools:
        description:
          - "The pools to prune."
          - Defaults to C(mco_pools).
        type: raw

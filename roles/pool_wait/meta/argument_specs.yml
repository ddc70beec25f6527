---
argument_specs:
  main:
    short_description: Wait until a change is rendered and rolled out
    description:
      - Runs M(unstick.mco.pool_wait), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      pool_wait_manifests:
        description:
          - "The files, folders or objects that were applied."
          - Defaults to C(mco_manifests).
        type: raw
      pool_wait_deletions:
        description:
          - "The files, folders, objects or C(Kind/name) that were deleted."
          - Defaults to C(mco_deletions).
        type: raw
      pool_wait_objects:
        description:
          - "The objects that were applied, as C(Kind/name)."
          - Defaults to C(mco_objects).
        type: raw
      pool_wait_pools:
        description:
          - "The pools to wait for."
          - Defaults to C(mco_pools).
        type: raw
      pool_wait_timeout:
        description:
          - "Seconds after which the wait fails."
          - Defaults to C(mco_timeout).
        type: raw

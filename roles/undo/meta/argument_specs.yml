---
argument_specs:
  main:
    short_description: List the recorded runs, or revert one
    description:
      - Runs M(unstick.mco.undo), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      undo_run_id:
        description:
          - The run to revert. Without it the runs are listed.
          - Defaults to C(mco_run_id).
        type: raw
      undo_unsafe:
        description:
          - Whether to revert a repair although a critical finding comes back.
          - Defaults to C(mco_undo_unsafe).
        type: raw
      undo_max_reboots:
        description:
          - How many node reboots or drains the run may cause.
          - Defaults to C(mco_max_reboots).
        type: raw
      undo_allow_control_plane:
        description:
          - Whether control-plane nodes may be disrupted.
          - Defaults to C(mco_allow_control_plane).
        type: raw

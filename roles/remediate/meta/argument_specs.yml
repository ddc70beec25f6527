---
argument_specs:
  main:
    short_description: Repair a stuck Machine Config Operator
    description:
      - Runs M(unstick.mco.remediate), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      remediate_max_reboots:
        description:
          - "How many node reboots or drains the run may cause."
          - Defaults to C(mco_max_reboots).
        type: raw
      remediate_allow_control_plane:
        description:
          - "Whether control-plane nodes may be disrupted."
          - Defaults to C(mco_allow_control_plane).
        type: raw
      remediate_fail_on:
        description:
          - "C(critical), C(warning) or C(never): the least severity that fails the host."
          - Defaults to C(mco_fail_on).
        type: raw
      remediate_report_dir:
        description:
          - "The folder for the reports."
          - Defaults to C(mco_report_dir).
        type: raw
      remediate_triage:
        description: Write nothing, and only find out which clusters are due. The entry point C(triage) sets it.
        type: bool
        default: false

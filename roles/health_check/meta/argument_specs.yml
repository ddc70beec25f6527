---
argument_specs:
  main:
    short_description: Diagnose a cluster or a dump, and report
    description:
      - Runs M(unstick.mco.health_check), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      health_check_fail_on:
        description:
          - "C(critical), C(warning) or C(never): the least severity that fails the host."
          - Defaults to C(mco_fail_on).
        type: raw
      health_check_report_dir:
        description:
          - "The folder for the reports."
          - Defaults to C(mco_report_dir).
        type: raw

---
argument_specs:
  main:
    short_description: Judge a change before it is applied, or readiness to upgrade
    description:
      - Runs M(unstick.mco.preflight), whose other options are set by the C(mco_*) variables of the same names.
      - A blank value means unset, so the module checks the types.
    options:
      preflight_manifests:
        description:
          - "The files, folders or objects that are to be applied."
          - Defaults to C(mco_manifests).
        type: raw
      preflight_deletions:
        description:
          - "The files, folders, objects or C(Kind/name) that are to be deleted."
          - Defaults to C(mco_deletions).
        type: raw
      preflight_fail_on:
        description:
          - "C(critical), C(warning) or C(never): the least severity that fails the host."
          - Defaults to C(mco_fail_on).
        type: raw
      preflight_report_dir:
        description:
          - "The folder for the reports."
          - Defaults to C(mco_report_dir).
        type: raw

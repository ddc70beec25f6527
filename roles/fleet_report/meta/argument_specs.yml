---
argument_specs:
  main:
    short_description: Make one report of the artifacts of earlier AWX jobs
    description:
      - Runs M(unstick.mco.fleet_report) once. It contacts no cluster.
    options:
      fleet_report_report_dir:
        description:
          - "The folder for the reports."
          - Defaults to C(mco_report_dir).
        type: raw

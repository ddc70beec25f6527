---
# Written from the module's documentation by: python -m tests.unit.role_specs
argument_specs:
  main:
    short_description: Make one report of the artifacts of earlier AWX jobs
    description:
      - Runs M(unstick.mco.fleet_report), and leaves its result in C(fleet_report_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      fleet_report_report_dir:
        description:
          - A folder on the control node. The fleet's reports go in its subfolder C(fleet).
          - Falls back to C(mco_report_dir).
        type: path

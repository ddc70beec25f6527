---
# Written from the module's documentation by: python -m tests.unit.role_specs
argument_specs:
  main:
    short_description: Make one report of the artifacts of earlier AWX jobs
    description:
      - Runs M(unstick.mco.fleet_report), and leaves its result in C(fleet_report_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      fleet_report_baseline:
        description:
          - A folder of earlier reports on the control node, which may be C(fleet_report_report_dir).
          - The report then says which findings are new, since when the others stand, and which are resolved.
          - Falls back to C(mco_baseline).
        type: path
      fleet_report_report_dir:
        description:
          - A folder on the control node. The fleet's reports go in its subfolder C(fleet).
          - Falls back to C(mco_report_dir).
        type: path
      fleet_report_report_formats:
        description:
          - The formats of the reports.
          - V(prom) is a text file for Prometheus' node exporter, and V(junit) is for pipelines.
          - Falls back to C(mco_report_formats).
        type: list
        elements: str
        choices:
          - json
          - md
          - html
          - prom
          - junit
        default:
          - json
          - md
          - html
      fleet_report_webhook:
        description:
          - A URL that gets one JSON message, in Slack's format, when findings have come or gone. It is never shown.
          - The health checks must have had a C(fleet_report_baseline). Nothing is sent in check mode, or for other
            modules' results.
          - Falls back to C(mco_webhook).
        type: str
        no_log: true

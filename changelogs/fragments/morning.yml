---
minor_changes:
  - With ``mco_baseline``, findings are new, standing or resolved, and ``mco_webhook`` gets one message when that changes.
  - The report formats ``prom`` and ``junit``, chosen by ``mco_report_formats``, and alert rules for Prometheus.
  - The playbook ``collect`` saves a small dump without secrets.
  - The fleet page leads with the clusters that need a person. A run with ``--limit`` keeps the other clusters on it.
  - With more than five clusters, ``health_check`` shows one screen for the fleet. ``-v`` shows each cluster's.
  - The lab is a Python package, ``unstick-mco-lab``, with a command, a pytest fixture and playbooks for molecule.

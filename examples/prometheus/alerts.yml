---
# For the files that mco_report_formats=prom writes. None of the MCO's own alerts watches a degraded or paused pool.
groups:
  - name: unstick.mco
    rules:
      - alert: MCOClusterStuck
        expr: unstick_mco_cluster_status{subject="cluster", status="stuck"} == 1
        labels:
          severity: critical
        annotations:
          summary: The Machine Config Operator of {{ $labels.cluster }} is stuck. Run unstick.mco.health_check for the cause.

      - alert: MCOClusterAtRisk
        expr: unstick_mco_findings{subject="cluster", severity="warning"} > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The next change or upgrade of {{ $labels.cluster }} may go wrong ({{ $labels.rule }}).

      - alert: MCOClusterUnknown
        expr: unstick_mco_cluster_status{subject="cluster", status="unknown"} == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The health check could not read or judge {{ $labels.cluster }}.

      - alert: MCOPoolDegraded
        expr: unstick_mco_pool_degraded{subject="cluster"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.pool }} of {{ $labels.cluster }} is Degraded.

      # A run that waits on purpose becomes a warning by itself if it is forgotten.
      - alert: MCOPoolPaused
        expr: >-
          unstick_mco_pool_paused{subject="cluster"} == 1
          unless on (cluster) unstick_mco_findings{subject="cluster", rule="run_in_progress"}
        for: 1d
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.pool }} of {{ $labels.cluster }} has been paused for a day, and takes no upgrade.

      # The files stay as they are when the check stops running. This allows for one check a day.
      - alert: MCOCheckStale
        expr: time() - unstick_mco_check_timestamp_seconds{subject="cluster"} > 26 * 3600
        labels:
          severity: warning
        annotations:
          summary: No health check has looked at {{ $labels.cluster }} for more than a day.

      - alert: MCOCheckMissing
        expr: absent(unstick_mco_check_timestamp_seconds{subject="cluster"})
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Prometheus gets no result of any health check.

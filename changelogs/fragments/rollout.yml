---
minor_changes:
  - The playbook, role and module ``rollout`` apply a change canary first, and take it back if a node fails.
  - With ``mco_finish_by``, ``rollout`` and every repair start no node that is not expected back in time.
  - The report of a run has each node's drain and reboot times in ``run.node_times``.

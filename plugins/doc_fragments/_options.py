"""Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
"""

    DIAGNOSIS = r"""
options:
  cluster_name:
    description: The cluster's name in reports and in maps by host. The inventory host's name by default.
    type: str
  ignore:
    description: Rule ids or finding ids that are reported, but neither repaired nor counted.
    type: list
    elements: str
    default: []
  stuck_after:
    description: Seconds without progress before a working or rebooting node counts as stuck.
    type: int
    default: 1800
"""

    REPORTING = r"""
options:
  report_dir:
    description: A folder on the control node for the reports. They are written in check mode and on failure too.
    type: path
  fail_on:
    description: The least severity that fails the task. An unreadable cluster fails it too, unless this is V(never).
    type: str
    choices: [critical, warning, never]
    default: critical
"""

    FORMATS = r"""
options:
  report_formats:
    description:
      - The formats of the reports.
      - V(prom) is a text file for Prometheus' node exporter, and V(junit) is for pipelines.
    type: list
    elements: str
    choices: [json, md, html, prom, junit]
    default: [json, md, html]
    version_added: 1.1.0
"""

    BASELINE = r"""
options:
  baseline:
    description:
      - A folder of earlier reports on the control node, which may be O(report_dir).
      - The report then says which findings are new, since when the others stand, and which are resolved.
    type: path
    version_added: 1.1.0
"""

    CONSENT = r"""
options:
  allow_repairs:
    description: V(false) opts the cluster out of repairs. All are held, and nothing is written to it.
    type: bool
    default: true
  max_reboots:
    description: How many node reboots or drains a run may cause, counting the rollouts that it starts or releases.
    type: int
    default: 0
  allow_control_plane:
    description: Whether control-plane nodes may be disrupted or have their files touched.
    type: bool
    default: false
  allow_downtime:
    description: Whether a single-node or two-node control plane may reboot, which takes the API down.
    type: bool
    default: false
    version_added: 1.1.0
  only:
    description: Limit repairs to these rule ids or finding ids.
    type: list
    elements: str
    default: []
  pools:
    description: Limit repairs to these pools. One that would reboot the nodes of another pool is held.
    type: list
    elements: str
    default: []
  nodes:
    description: Limit repairs to these nodes. A config repair that would reboot another node is held.
    type: list
    elements: str
    default: []
"""

    EXECUTION = r"""
options:
  cluster_id:
    description: Refuse to write unless the ClusterVersion has this C(clusterID). For a fleet, a map from host to id.
    type: raw
  approved_plan:
    description:
      - Refuse to write unless the plan has this digest. For a fleet, a map from host to digest.
      - An empty plan and the resumption of an approved run pass. Repairs that are found later are held.
    type: raw
  timeout:
    description: Seconds to wait for a rollout that is making progress, before ending with the status V(progressing).
    type: int
    default: 3600
  settle_timeout:
    description: Seconds to wait for a controller or a daemon to react to a write.
    type: int
    default: 600
  finish_by:
    description:
      - An ISO time with its zone. No node is started that is not expected to be back by then.
      - The pools of the other nodes stay paused, the status is V(progressing), and the next run goes on.
    type: str
    version_added: 1.1.0
  node_time:
    description:
      - Seconds that a node's update is taken to last, until one has been measured in this cluster.
      - By default 900 with a reboot, 300 with only a drain, and 60 with neither.
    type: int
    version_added: 1.1.0
"""

    TRIAGE = r"""
options:
  triage:
    description:
      - Write nothing, and only find out whether a repair is due.
      - A cluster that is not due is judged by O(fail_on) at once.
    type: bool
    default: false
"""

    REGISTRY_CHOICES = r"""
options:
  registry_keep:
    description: The list that survives where the Image config has both C(allowedRegistries) and C(blockedRegistries).
    type: str
    choices: [allowed, blocked]
  registry_allow:
    description: Entries to add to a surviving allow-list. A held repair names those that it needs.
    type: list
    elements: str
    default: []
"""

    KUBELET_CHOICES = r"""
options:
  kubelet_overrides:
    description: Per pool, the values that settle a conflict between the objects to be merged.
    type: dict
    default: {}
"""

    ORPHAN_CHOICES = r"""
options:
  orphans:
    description: V(adopt) keeps an orphaned generated config's settings under a new owner, and V(delete) drops them.
    type: str
    choices: [adopt, delete]
    default: adopt
"""

    DRIFT_CHOICES = r"""
options:
  drift_repair:
    description: V(restore) rewrites drifted files. V(force) uses the daemon's force file, and costs a reboot.
    type: str
    choices: [restore, force]
    default: restore
"""

    UNCORDON_CHOICES = r"""
options:
  uncordon:
    description: Nodes to uncordon although the Machine Config Operator did not cordon them.
    type: list
    elements: str
    default: []
"""

    REVERT_CHOICES = r"""
options:
  revert:
    description: The objects whose harmful change is to be taken back, as C(Kind/name). A finding must blame each.
    type: list
    elements: str
    default: []
    version_added: 1.1.0
"""

    UNPAUSE_CHOICES = r"""
options:
  unpause:
    description: Pools to unpause, although someone else paused them.
    type: list
    elements: str
    default: []
    version_added: 1.1.0
"""

    DRAIN_CHOICES = r"""
options:
  restart_workloads:
    description: Deployments to move off a draining node by a rolling restart, as C(namespace/name).
    type: list
    elements: str
    default: []
    version_added: 1.1.0
  delete_pods:
    description: Pods to delete although their budget blocks a drain, as C(namespace/name). This causes downtime.
    type: list
    elements: str
    default: []
    version_added: 1.1.0
"""

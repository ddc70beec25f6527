"""The checks that lack an input although their rule runs. Each is listed as skipped, beside what the rule found."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Callable

from .._base.options import Options
from .._base.text import listing
from .._kube import kinds
from .._kube.kinds import Kind
from .._kube.objects import dig_list
from .._mco.daemon.progress import last_progress, rollout_pending
from .._mco.snapshot import CONTROLLER, DAEMON, Snapshot
from .._subjects.drains.rules import stuck_in_drain
from .._subjects.operator.status_rules import OPERATOR

# Gives a reason for each input that is lacking.
Lack = Callable[[Snapshot, Options], Iterable[str]]

_SHOW_FIELDS = "save it with `oc get --show-managed-fields`"


def _all_of(*needed: Kind) -> Lack:
    return lambda snapshot, options: (snapshot.why_incomplete(kind) for kind in needed if kind not in snapshot.complete)


def _pool_write_times(snapshot: Snapshot, options: Options) -> Iterator[str]:
    undated = [
        pool.name
        for pool in snapshot.pools.values()
        if not pool.paused and not dig_list(pool.metadata, "managedFields") and rollout_pending(snapshot, pool)
        if not any(node.updating for node in snapshot.nodes_of(pool))
    ]
    if undated and not snapshot.live:
        yield f"without managedFields the dump cannot show how long {listing(undated)} has stood still; {_SHOW_FIELDS}"


def _node_write_times(snapshot: Snapshot, options: Options) -> Iterator[str]:
    undated = [node.name for node in snapshot.nodes.values() if node.updating and not last_progress(snapshot, node)]
    if undated and not snapshot.live:
        yield f"the dump has no time that shows how long {listing(undated)} has been updating; {_SHOW_FIELDS}"


def _budgets(snapshot: Snapshot, options: Options) -> Iterator[str]:
    unread = kinds.DISRUPTION_BUDGET not in snapshot.complete
    if unread and any(stuck_in_drain(snapshot, node, options) for node in snapshot.nodes.values()):
        yield f"what blocks the drain may be missed: {snapshot.why_incomplete(kinds.DISRUPTION_BUDGET)}"


def _assumed_none(snapshot: Snapshot, options: Options) -> Iterator[str]:
    """A dump with no object of these kinds looks the same whether they were asked for or not."""
    vouched = snapshot.live or (snapshot.operator and dig_list(snapshot.operator.status, "relatedObjects"))
    for kind in (kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG):
        if not vouched and kind in snapshot.complete and not snapshot.all(kind):
            yield f"the dump has no {kind.name} objects, which is taken to mean that the cluster has none"


def _operator(snapshot: Snapshot, options: Options) -> Iterator[str]:
    if not snapshot.operator:
        yield f"{'the cluster' if snapshot.live else 'the dump'} has no ClusterOperator {OPERATOR}"


def _workloads(snapshot: Snapshot, options: Options) -> Iterator[str]:
    for app, kind in ((DAEMON, kinds.DAEMON_SET), (CONTROLLER, kinds.DEPLOYMENT)):
        if not (snapshot.live or snapshot.get(kind, app, kinds.MCO_NAMESPACE) or snapshot.mco_pods(app)):
            yield f"the dump has neither the pods nor the {kind.name} of {app}"


_RULES_ON_NODES = (
    "bootstrap_config_mismatch",
    "node_config_drift",
    "node_degraded",
    "node_down_in_update",
    "node_drain_blocked",
    "node_image_pull_failed",
    "node_left_cordoned",
    "node_os_mismatch",
    "node_os_update_failed",
    "node_pool_ambiguous",
    "node_unreconcilable",
    "rendered_config_missing",
)
_LACKS: tuple[tuple[tuple[str, ...], Lack], ...] = (
    (_RULES_ON_NODES, _all_of(kinds.NODE)),
    (("node_pool_ambiguous", "operator_degraded"), _all_of(kinds.POOL)),
    (("custom_config_failed",), _all_of(kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG)),
    (("custom_config_failed",), _assumed_none),
    (("pool_blocked",), _pool_write_times),
    (("node_degraded", "node_drain_blocked"), _node_write_times),
    (("node_drain_blocked",), _budgets),
    (("operator_degraded",), _operator),
    (("daemon_not_ready",), _workloads),
)


def missing_inputs_of(rule_id: str, snapshot: Snapshot, options: Options) -> list[str]:
    return [why for rules, lack in _LACKS if rule_id in rules for why in lack(snapshot, options)]

"""What the ClusterOperator and the pools' own conditions report. Linking drops what another finding explains."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from ..._base.options import Options
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import CONTROLLER_LOG, config_refs
from ..._kube import kinds
from ..._kube.kinds import MCO_NAMESPACE
from ..._kube.objects import Condition, KubeObject
from ..._mco.daemon.messages import Message, MessageKind, classify, is_hiccup, quote
from ..._mco.daemon.progress import annotated_at, changed_at, making_progress, newest, older_than
from ..._mco.generators.registries import is_held_up_by_image
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from ..._mco.snapshot import Snapshot

OPERATOR_DEGRADED = "operator_degraded"

OPERATOR = "machine-config"
# Time for several retries, or for a new controller to rewrite the generated configs.
_RETRY_SECONDS = 600
_POOL_FAULTS = ("RenderDegraded", "PinnedImageSetsDegraded", "ImageBuildDegraded", "BuildFailed")
_POOL_CONDITIONS = (*_POOL_FAULTS, "NodeDegraded", "Degraded")
_REGENERATION_INPUTS = {kinds.MACHINE_CONFIG, kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG, kinds.IMAGE}
_WAITS = (MessageKind.POOL_WAIT, MessageKind.DAEMON_ROLLOUT, MessageKind.STALE_SOURCE)

_OPERATOR_LOG = f"Read the operator's log: `oc logs -n {MCO_NAMESPACE} deployment/machine-config-operator`."
_CONTROLLER_LOG = f"Read the controller's log: {CONTROLLER_LOG}."
_ADVICE = {
    MessageKind.STALE_SOURCE: (
        "The controller has not regenerated that MachineConfig. Look for both registry lists or a bad entry in "
        f"Image/cluster, and for a KubeletConfig that no longer selects the pool. {_CONTROLLER_LOG}"
    ),
    MessageKind.RENDER: f"Correct the MachineConfig that was last added or changed. {_CONTROLLER_LOG}",
    MessageKind.NO_SOURCES: "Correct the pool's machineConfigSelector; a custom pool's must include the worker role.",
    MessageKind.POOL_PAUSED: "Ask whoever paused the pool; the upgrade waits for it.",
    MessageKind.DAEMON_ROLLOUT: "A daemon's pod is not ready, most often because its node is not: see `oc get nodes`.",
    MessageKind.CONTROLLER_WAIT: _CONTROLLER_LOG,
}


def operator_fault(snapshot: Snapshot) -> Condition | None:
    """The condition in which the ClusterOperator reports trouble."""
    faults = (("Degraded", "True"), ("Available", "False"))
    conditions = [snapshot.operator.condition(name) for name, status in faults] if snapshot.operator else []
    return next((found for found in conditions if found and (found.type, found.status) in faults), None)


def operator_degraded(snapshot: Snapshot, options: Options) -> list[Finding]:
    found = [finding for pool in snapshot.pools.values() for finding in _pool_faults(snapshot, pool, options)]
    fault = operator_fault(snapshot)
    if snapshot.operator and fault:
        found.append(_operator_finding(snapshot, snapshot.operator, fault, options))
    return found


def _operator_finding(snapshot: Snapshot, operator: KubeObject, fault: Condition, options: Options) -> Finding:
    message = classify(fault.message)
    passing = _will_pass(snapshot, fault, message, options)
    state = "Degraded" if fault.type == "Degraded" else "not Available"
    return Finding(
        OPERATOR_DEGRADED,
        OPERATOR,
        Severity.INFO if passing else Severity.CRITICAL,
        (*config_refs([message.subject] if message.kind == MessageKind.STALE_SOURCE else []), operator.ref),
        f"{operator.ref} is {state}" + (f", {passing}" if passing else f": {quote(fault.message, most=160)}"),
        "Wait: the operator can lag by tens of minutes." if passing else _ADVICE.get(message.kind, _OPERATOR_LOG),
        evidence=(f"{fault.reason or fault.type}: {quote(fault.message, most=400)}",),
        impact="" if passing else "an upgrade cannot start or finish",
        do_not="force the upgrade, or edit a config's controller-version annotation",
        since=fault.since,
        condition=fault,
    )


def _will_pass(snapshot: Snapshot, fault: Condition, message: Message, options: Options) -> str:
    """Why the operator's complaint needs no action, or ""."""
    if _is_regenerated(snapshot, message):
        return "but the config that it names has been regenerated since"
    if is_hiccup(fault.message) and _is_recent(snapshot, fault, options):
        return "over an error that a retry normally clears"
    pools = snapshot.pools.values()
    staged = [pool.name for pool in pools if pool.paused_for]
    if message.kind == MessageKind.POOL_PAUSED and staged and message.subject in ("", *staged):
        return "because a run of this collection keeps that pool paused"
    if any(not pool.custom and not pool.target for pool in pools) and not _overdue(snapshot, fault.since, options):
        return "while the cluster is being installed"
    still_stale = message.kind == MessageKind.STALE_SOURCE and not _is_gone(snapshot, message.subject)
    if message.kind == MessageKind.UNKNOWN or still_stale or any(pool.is_true("Degraded") for pool in pools):
        return ""
    moving = any(making_progress(snapshot, node, options.stuck_after) for node in snapshot.nodes.values())
    if moving and message.kind in _WAITS:
        return "because it tired of waiting for a rollout that is still moving"
    turned = newest(changed_at(pool, name) for pool in pools for name in ("Updated", "Degraded"))
    if turned and fault.since and turned > fault.since and not _overdue(snapshot, turned, options):
        return "but the pools have moved on since"
    return ""


def _overdue(snapshot: Snapshot, moment: datetime | None, options: Options) -> bool:
    return moment is None or older_than(snapshot, moment, options.stuck_after)


def _is_regenerated(snapshot: Snapshot, message: Message) -> bool:
    config = snapshot.machine_configs.get(message.subject) if message.kind == MessageKind.STALE_SOURCE else None
    return config is not None and config.controller_hash == message.detail


def _is_gone(snapshot: Snapshot, config: str) -> bool:
    return kinds.MACHINE_CONFIG in snapshot.complete and config not in snapshot.machine_configs


def _pool_faults(snapshot: Snapshot, pool: Pool, options: Options) -> list[Finding]:
    """The findings for a pool's own conditions.

    A Degraded pool always gives a finding. It is only `info` where each of its faults should clear by itself.
    """
    faults = [fault for fault in pool.conditions if fault.status == "True" and fault.type in _POOL_CONDITIONS]
    lasting = [fault for fault in faults if _is_lasting(snapshot, pool, fault, options)]
    if lasting or not faults:
        return [_pool_finding(pool, fault) for fault in lasting]
    finding = _pool_finding(pool, min(faults, key=lambda fault: fault.type == "Degraded"))
    advice = f"This normally clears within minutes, so look again then. If it stays: {finding.advice}"
    return [replace(finding, severity=Severity.INFO, advice=advice, impact="")]


def _pool_finding(pool: Pool, fault: Condition) -> Finding:
    return Finding(
        OPERATOR_DEGRADED,
        f"{pool.name}/{fault.type}",
        Severity.CRITICAL,
        (pool.ref,),
        f"{pool.ref} is {fault.type}: {quote(fault.message, most=160) or 'no reason is given'}",
        _ADVICE.get(classify(fault.message).kind, _CONTROLLER_LOG),
        evidence=(f"{fault.type}: {quote(fault.message, most=400)}",),
        impact="no change and no upgrade reaches the pool's nodes",
        do_not="delete rendered configs, or edit the pool's status",
        pools=(pool.name,),
        traits=frozenset({Trait.NOT_HEALTHY_YET}),
        since=fault.since,
        condition=fault,
    )


def _is_lasting(snapshot: Snapshot, pool: Pool, fault: Condition, options: Options) -> bool:
    if not _is_news(snapshot, pool, fault, options):
        return False
    message = classify(fault.message)
    if message.kind == MessageKind.STALE_SOURCE and _is_regenerating(snapshot, fault, message, options):
        return False
    return not (fault.type == "RenderDegraded" and is_hiccup(fault.message) and _is_recent(snapshot, fault, options))


def _is_news(snapshot: Snapshot, pool: Pool, fault: Condition, options: Options) -> bool:
    if fault.type == "NodeDegraded":
        # With the nodes at hand it only repeats them, or lags behind them.
        named = set(re.findall(r"Node (\S+) is reporting", fault.message))
        if kinds.NODE not in snapshot.complete or named - snapshot.nodes.keys():
            return kinds.NODE not in snapshot.complete or not snapshot.live
        recovered = (_has_long_recovered(snapshot, snapshot.nodes[name]) for name in named)
        return bool(named) and all(recovered) and not _is_recent(snapshot, fault, options)
    if fault.type == "Degraded":
        # It sums up the others, a moment after they change. A later release may have more of them.
        parts = [part for part in pool.conditions if part.type in (*_POOL_FAULTS, "NodeDegraded")]
        cleared = [part for part in parts if part.since and fault.since and part.since >= fault.since]
        lags = any(_is_recent(snapshot, part, options) for part in cleared)
        return not lags and not any(part.status == "True" for part in parts)
    return True


def _has_long_recovered(snapshot: Snapshot, node: Node) -> bool:
    """Whether the node stopped being Degraded long ago.

    A working controller takes seconds to see that a node is no longer Degraded.
    """
    return not node.degraded and older_than(snapshot, annotated_at(snapshot, node), _RETRY_SECONDS)


def _is_regenerating(snapshot: Snapshot, fault: Condition, message: Message, options: Options) -> bool:
    settled = _is_regenerated(snapshot, message) or _is_gone(snapshot, message.subject)
    # Only these kinds tell the first minutes of an upgrade from a config that will never be regenerated.
    can_tell = snapshot.live or snapshot.complete >= _REGENERATION_INPUTS
    young = can_tell and _is_recent(snapshot, fault, options)
    return settled or (young and not is_held_up_by_image(snapshot, message.subject))


def _is_recent(snapshot: Snapshot, fault: Condition, options: Options) -> bool:
    patience = min(options.stuck_after, _RETRY_SECONDS)
    return fault.since is not None and not older_than(snapshot, fault.since, patience)


def operator_not_collected(snapshot: Snapshot, options: Options) -> Iterator[str]:
    if not snapshot.operator:
        yield f"{'the cluster' if snapshot.live else 'the dump'} has no ClusterOperator {OPERATOR}"

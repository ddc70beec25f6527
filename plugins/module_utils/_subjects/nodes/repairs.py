"""Picks the least disruptive cure for each stuck node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._diagnosis.findings import INFO, Finding
from ..._kube import kinds
from ..._mco.daemon.drain import drain_blockers
from ..._mco.daemon.node_states import complaint, missing_configs
from ..._mco.nodes import Node
from ..._mco.snapshot import Snapshot
from ..._planning.repair import NODE, Hold, Repair, Situation
from .force_steps import ForceUpdate, RepeatOsUpdate, Revive
from .guards import blocked_drain, is_bad, owner_of
from .lost_configs import lost_configs, recreation_of
from .steps import CURRENT, RECOVER, NodeStep, Reannotate, RestoreFiles, Uncordon

MISSING, DRAIN, DOWN = "rendered_config_missing", "node_drain_blocked", "node_down_in_update"
OS_MISMATCH, DRIFT, STRANDED = "node_os_mismatch", "node_config_drift", "node_stranded"
RECOVERY_RULES = (MISSING, DRAIN, DOWN, OS_MISMATCH, DRIFT, STRANDED)
UNCORDON_RULES = ("node_left_cordoned",)


def plan_recovery(situation: Situation) -> Iterator[Repair]:
    snapshot = situation.snapshot
    lost: dict[str, None] = {}
    for node, findings in findings_by_node(situation, RECOVERY_RULES):
        rules = {finding.rule for finding in findings}
        if MISSING in rules and lost_configs(snapshot, node):
            # Its daemon stops at the lookup, so whatever else is wrong shows only afterwards.
            lost.update(dict.fromkeys(lost_configs(snapshot, node)))
        elif DRAIN in rules:
            yield _explained_drain(snapshot, node, findings)
        elif step := _cure(situation, node, rules):
            yield step.repair(situation, [finding.id for finding in findings])
    # Last, so that no node is still told to apply the config when it comes back.
    for config in lost:
        yield recreation_of(snapshot, config).repair(situation, [f"{MISSING}:{config}"])


def plan_uncordons(situation: Situation) -> Iterator[Repair]:
    for node, findings in findings_by_node(situation, UNCORDON_RULES):
        drained = node.desired_drain.startswith("drain-")
        step = Uncordon(node.ref, drained, drained and situation.snapshot.since(4, 14))
        yield step.repair(situation, [finding.id for finding in findings])


def findings_by_node(situation: Situation, rules: Sequence[str]) -> list[tuple[Node, list[Finding]]]:
    """Nodes that are down come first, and the control plane before the rest."""
    found: dict[str, list[Finding]] = {}
    for finding in situation.diagnosis.of(*rules):
        for name in finding.names(kinds.NODE.name) if finding.severity != INFO else ():
            found.setdefault(name, []).append(finding)
    wanted = situation.options.nodes
    nodes = [situation.snapshot.nodes[name] for name in found if name in wanted or not wanted]
    nodes.sort(key=lambda node: (node.ready, not node.control_plane, node.name))
    return [(node, found[node.name]) for node in nodes]


def _cure(situation: Situation, node: Node, rules: set[str]) -> NodeStep | None:
    snapshot, pool = situation.snapshot, situation.snapshot.pool_of(node)
    missing = [name for name in missing_configs(snapshot, node) if not pool or name != pool.target]
    if DOWN in rules:
        return Revive(node.ref)
    if MISSING in rules and missing:
        return Reannotate(node.ref, CURRENT) if node.current in missing else Reannotate(node.ref)
    if OS_MISMATCH in rules:
        return os_repair_of(snapshot, node)
    if DRIFT in rules:
        # On a bad config the drift is someone's rescue, and restoring the file would undo it.
        forced = situation.options.drift_repair == "force" or is_bad(situation, node.disk_config)
        return ForceUpdate(node.ref) if forced else restoration_of(snapshot, node)
    return Reannotate(node.ref) if STRANDED in rules else None


def os_repair_of(snapshot: Snapshot, node: Node) -> RepeatOsUpdate:
    return RepeatOsUpdate(node.ref, restart_daemon=not node.degraded, rewind=not snapshot.since(4, 14))


def restoration_of(snapshot: Snapshot, node: Node) -> RestoreFiles:
    """A restored node goes on to its desired config, so an outdated one is corrected first."""
    pool, said = snapshot.pool_of(node), complaint(snapshot, node)
    astray = pool is not None and node.desired not in (node.disk_config, pool.target)
    return RestoreFiles(node.ref, f"{said.kind} {said.subject}" if node.degraded else "", astray)


def _explained_drain(snapshot: Snapshot, node: Node, findings: Sequence[Finding]) -> Repair:
    blockers, pool = drain_blockers(snapshot, [node]), snapshot.pool_of(node)
    pods = [
        {"pod": str(item.pod.ref), "owner": owner_of(item), "budgets": [str(budget.ref) for budget in item.budgets]}
        for item in blockers
    ]
    repair = Repair(
        RECOVER, node.name, NODE, f"Let the drain of {node.name} finish", pools=(pool.name,) if pool else ()
    )
    # With no pod to name, the finding's own advice says where to look.
    cured = tuple(finding.id for finding in findings if finding.rule == DRAIN and blockers)
    return replace(repair, findings=cured, holds=(Hold(blocked_drain(node, blockers)),), details={"blockers": pods})

"""Picks the least disruptive cure for each stuck node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._diagnosis.findings import Finding, Severity
from ..._kube import kinds
from ..._mco.daemon.drain import drain_blockers
from ..._mco.daemon.half_written import failed_write
from ..._mco.daemon.messages import MessageKind, classify
from ..._mco.daemon.node_states import complaint, missing_configs
from ..._mco.nodes import Node
from ..._mco.releases import Behaviour
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..drains.rules import NODE_DRAIN_BLOCKED, NODE_LEFT_CORDONED
from .cures import cure_of
from .disk_rules import NODE_CONFIG_DRIFT
from .force_steps import AddKernelArguments, ForceUpdate, RepeatOsUpdate, Revive
from .guards import blocked_drain, is_bad, workload_of
from .lost_configs import lost_configs, recreation_of
from .missing_config_rules import RENDERED_CONFIG_MISSING
from .os_rules import NODE_OS_MISMATCH, NODE_OS_UPDATE_FAILED
from .outage_rules import NODE_DOWN_IN_UPDATE, NODE_STRANDED
from .steps import CURRENT, RECOVER, NodeStep, Reannotate, RestoreFiles, Uncordon
from .unexplained_rules import NODE_DEGRADED

RECOVERY_RULES = (
    RENDERED_CONFIG_MISSING,
    NODE_DRAIN_BLOCKED,
    NODE_DOWN_IN_UPDATE,
    NODE_OS_MISMATCH,
    NODE_CONFIG_DRIFT,
    NODE_STRANDED,
)
# Only some findings of these have a cure, so the others do not fail the module.
_CURABLE_RULES = (NODE_OS_UPDATE_FAILED, NODE_DEGRADED)
UNCORDON_RULES = (NODE_LEFT_CORDONED,)


def plan_recovery(given: PlanInput) -> Iterator[Repair]:
    snapshot = given.snapshot
    lost: dict[str, None] = {}
    for node, findings in findings_by_node(given, RECOVERY_RULES):
        rules = {finding.rule for finding in findings}
        if RENDERED_CONFIG_MISSING in rules and lost_configs(snapshot, node):
            # Its daemon stops at the lookup, so whatever else is wrong shows only afterwards.
            lost.update(dict.fromkeys(lost_configs(snapshot, node)))
        elif NODE_DRAIN_BLOCKED in rules:
            yield _explained_drain(snapshot, node, findings)
        elif step := _cure(given, node, rules):
            yield step.repair(given, [finding.id for finding in findings])
    handled = {node.name for node, _ in findings_by_node(given, RECOVERY_RULES)}
    for node, findings in findings_by_node(given, _CURABLE_RULES):
        if node.name not in handled and (cure := cure_of(given, node)):
            yield cure.repair(given, [finding.id for finding in findings])
    # Last, so that no node is still told to apply the config when it comes back.
    for config in lost:
        yield recreation_of(snapshot, config).repair(given, [f"{RENDERED_CONFIG_MISSING}:{config}"])


def plan_uncordons(given: PlanInput) -> Iterator[Repair]:
    for node, findings in findings_by_node(given, UNCORDON_RULES):
        drained = node.desired_drain.startswith("drain-")
        step = Uncordon(node.ref, drained, drained and given.snapshot.has(Behaviour.RESTART_REQUESTS_UNCORDON))
        yield step.repair(given, [finding.id for finding in findings])


def findings_by_node(given: PlanInput, rules: Sequence[str]) -> list[tuple[Node, list[Finding]]]:
    """The findings of these rules for each node. Nodes that are down come first, then the control plane."""
    found: dict[str, list[Finding]] = {}
    for finding in given.diagnosis.of(*rules):
        for name in finding.names(kinds.NODE.name) if finding.severity != Severity.INFO else ():
            found.setdefault(name, []).append(finding)
    wanted = given.options.nodes
    nodes = [given.snapshot.nodes[name] for name in found if name in wanted or not wanted]
    nodes.sort(key=lambda node: (node.ready, not node.control_plane, node.name))
    return [(node, found[node.name]) for node in nodes]


def _cure(given: PlanInput, node: Node, rules: set[str]) -> NodeStep | None:
    snapshot, pool = given.snapshot, given.snapshot.pool_of(node)
    missing = [name for name in missing_configs(snapshot, node) if not pool or name != pool.target]
    if NODE_DOWN_IN_UPDATE in rules:
        return Revive(node.ref)
    if RENDERED_CONFIG_MISSING in rules and missing:
        return Reannotate(node.ref, CURRENT) if node.current in missing else Reannotate(node.ref)
    if NODE_OS_MISMATCH in rules:
        return os_repair_of(snapshot, node)
    if NODE_CONFIG_DRIFT in rules and complaint(snapshot, node).kind == MessageKind.KERNEL_ARGUMENTS:
        return AddKernelArguments(node.ref)
    # A daemon that reports its own half-written config as drift goes nowhere until the files are back.
    if NODE_CONFIG_DRIFT in rules or (NODE_STRANDED in rules and failed_write(snapshot, node)):
        # On a bad config the drift is someone's rescue, and restoring the file would undo it.
        forced = given.options.drift_repair == "force" or is_bad(given, node.disk_config)
        return ForceUpdate(node.ref) if forced else restoration_of(snapshot, node)
    return Reannotate(node.ref) if NODE_STRANDED in rules else None


def os_repair_of(snapshot: Snapshot, node: Node) -> RepeatOsUpdate:
    rewind = not snapshot.has(Behaviour.FORCE_FILE_FETCHES_OS)
    return RepeatOsUpdate(node.ref, restart_daemon=not node.degraded, rewind=rewind)


def restoration_of(snapshot: Snapshot, node: Node) -> RestoreFiles:
    """The step that restores a node's files.

    The node then goes on to its desired config, so an outdated one is corrected first.
    """
    pool = snapshot.pool_of(node)
    said = classify(node.reason) if failed_write(snapshot, node) else complaint(snapshot, node)
    astray = pool is not None and node.desired not in (node.disk_config, pool.target)
    if not node.degraded:
        return RestoreFiles(node.ref, retarget=astray)
    path = said.subject if said.subject.startswith("/") else ""
    return RestoreFiles(node.ref, f"{said.kind} {said.subject}", astray, path)


def _explained_drain(snapshot: Snapshot, node: Node, findings: Sequence[Finding]) -> Repair:
    blockers, pool = drain_blockers(snapshot, [node]), snapshot.pool_of(node)
    pods = [
        {"pod": str(item.pod.ref), "owner": workload_of(item), "budgets": [str(budget.ref) for budget in item.budgets]}
        for item in blockers
    ]
    repair = Repair(
        RECOVER, node.name, Stage.NODE, f"Let the drain of {node.name} finish", pools=(pool.name,) if pool else ()
    )
    # With no pod to name, the finding's own advice says where to look.
    cured = tuple(finding.id for finding in findings if finding.rule == NODE_DRAIN_BLOCKED and blockers)
    return replace(repair, findings=cured, holds=(Hold(blocked_drain(node, blockers)),), details={"blockers": pods})

"""Nodes that need a rendered config which the cluster does not have."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import config_refs, grouped, names, names_that, node_finding
from ..._diagnosis.rule import Cause, Skipped
from ..._kube import kinds
from ..._mco.daemon import messages
from ..._mco.daemon.messages import MessageKind
from ..._mco.daemon.node_states import awaits_first_render, installing, missing_configs
from ..._mco.nodes import Node
from ..._mco.snapshot import Snapshot
from .rule_parts import node_rule

RENDERED_CONFIG_MISSING = "rendered_config_missing"
BOOTSTRAP_CONFIG_MISMATCH = "bootstrap_config_mismatch"

_DISK_COPY = "/etc/machine-config-daemon/currentconfig"


def rendered_config_missing(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    groups = _by_missing_config(snapshot, options, at_install=False)
    if not groups and kinds.MACHINE_CONFIG not in snapshot.complete:
        raise Skipped(snapshot.why_incomplete(kinds.MACHINE_CONFIG))
    for config, nodes in groups:
        severity = _severity(snapshot, config, nodes)
        fate = "can take no update" if severity == Severity.CRITICAL else "will degrade at the next restart or update"
        yield node_finding(
            snapshot,
            RENDERED_CONFIG_MISSING,
            config,
            nodes,
            culprits=config_refs([config]),
            severity=severity,
            summary=f"MachineConfig/{config} does not exist, but {names_that(nodes, 'needs', 'need')} it",
            evidence=[_why_needed(nodes[0], config)],
            do_not="create a stand-in of that name, or use the force file: neither gets a node past this",
            advice=_advice(config, nodes, severity),
            impact=f"{names(nodes)} {fate}",
        )


def bootstrap_config_mismatch(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    for config, nodes in _by_missing_config(snapshot, options, at_install=True):
        pool = snapshot.pool_of(nodes[0])
        rendered = pool.target if pool and pool.target else "nothing"
        yield node_finding(
            snapshot,
            BOOTSTRAP_CONFIG_MISMATCH,
            config,
            nodes,
            culprits=config_refs([config]),
            summary=f"{names(nodes)} first booted with {config}, which the cluster has never rendered",
            evidence=[f"the installer's bootstrap stage rendered {config}; the controller rendered {rendered}"],
            impact="the installation cannot finish, and further nodes may be unable to join",
            do_not="point the annotations at the existing config: the disks would keep the difference unseen",
            advice=(
                f"Compare /etc/mcs-machine-config-content.json on {nodes[0].name} with the target (from 4.19 the "
                "daemon writes the difference to /etc/machine-config-daemon/bootstrapconfigdiff). Correct the install "
                "manifest or proxy setting that differs, so that the controller renders the same config, or reinstall."
            ),
        )


def _by_missing_config(snapshot: Snapshot, options: Options, at_install: bool) -> list[tuple[str, list[Node]]]:
    return grouped(
        (config, node)
        for node in snapshot.nodes.values()
        for config in missing_configs(snapshot, node)
        if _at_install(snapshot, node) == at_install and not awaits_first_render(snapshot, node, options)
    )


def _at_install(snapshot: Snapshot, node: Node) -> bool:
    says_so = node.degraded and messages.classify(node.reason).kind == MessageKind.BOOTSTRAP
    pool = snapshot.pool_of(node)
    # Where no pool has a status, it may have been trimmed from the dump, and then the nodes tell.
    trimmed = not any(other.status for other in snapshot.pools.values())
    running = trimmed and pool is not None and any(other.done for other in snapshot.nodes_of(pool))
    return says_so or (installing(pool) and not running)


def _severity(snapshot: Snapshot, config: str, nodes: list[Node]) -> str:
    if any(node.degraded for node in nodes):
        return Severity.CRITICAL
    if any(pool.target == config and not pool.is_true("RenderDegraded") for pool in snapshot.pools.values()):
        return Severity.INFO
    return Severity.CRITICAL if any(node.updating for node in nodes) else Severity.WARNING


def _why_needed(node: Node, config: str) -> str:
    roles = [
        name for name, value in (("currentConfig", node.current), ("desiredConfig", node.desired)) if value == config
    ]
    if roles:
        return f"it is the {listing(roles)} of {node.name}"
    return f"no annotation of {node.name} names it, so the daemon has it from its disk or its journal"


def _advice(config: str, nodes: list[Node], severity: str) -> str:
    if severity == Severity.INFO:
        return "It is the pool's target, which the controller creates again by itself. Look again in two minutes."
    if all(node.desired == config != node.current for node in nodes):
        return "Point the desiredConfig annotation at the pool's target; the role recover_nodes does that."
    return (
        f"Create it again from {_DISK_COPY} on a node that holds it; the role recover_nodes does that. Putting the "
        "source MachineConfigs back as they were also makes the controller render it again."
    )


def _target_not_rendered(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    """Whether the missing config is the target of a pool that cannot render.

    Only a pool that can render gets its target back, or its first one.
    """
    pools = [snapshot.pools[name] for name in symptom.pools if name in cause.pools]
    return cause.severity == Severity.CRITICAL and any(pool.target in ("", symptom.key) for pool in pools)


_BY_STOPPED_RENDERING = Cause(Trait.STOPS_RENDERING, _target_not_rendered)
RULES = (
    node_rule(
        RENDERED_CONFIG_MISSING,
        rendered_config_missing,
        [_BY_STOPPED_RENDERING],
        advice_for_author="Move the nodes to another pool and let them finish before their config is deleted.",
    ),
    node_rule(BOOTSTRAP_CONFIG_MISMATCH, bootstrap_config_mismatch, [_BY_STOPPED_RENDERING]),
)

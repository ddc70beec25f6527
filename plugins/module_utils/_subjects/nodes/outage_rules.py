"""Nodes that went down in an update, and nodes that the controller will never put right."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from ..._base.options import Options
from ..._diagnosis.findings import Finding, Trait
from ..._diagnosis.node_findings import NO_FORGED_STATE, by_cause, config_refs, grouped, names, names_that, node_finding
from ..._diagnosis.rule import Cause, Rule
from ..._kube import kinds
from ..._mco.daemon.node_states import has_no_slot, is_down_for_good, is_fatal, is_passed_over, is_stuck, slot_holders
from ..._mco.daemon.progress import changed_at, last_progress, older_than
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from ..._mco.render.provenance import RELEASE, origin_of
from ..._mco.render.suspects import suspects_on
from ..._mco.snapshot import Snapshot
from ..._mco.startup.crio_startup import is_registry_file
from ..._mco.startup.fatal import fatal_faults
from ..._mco.startup.fatal_causes import fatal_cases
from ..drains.rules import NODE_DRAIN_BLOCKED
from .missing_config_rules import RENDERED_CONFIG_MISSING
from .outage_suspects import not_back
from .rule_parts import BY_FATAL_CONFIG, BY_FATAL_ENTRY, BY_PENDING_CERTIFICATE, SAME_NODE, node_rule

NODE_DOWN_IN_UPDATE = "node_down_in_update"
NODE_STRANDED = "node_stranded"

# The key of the finding for all nodes on a config whose registries stop CRI-O, whatever their pool.
FATAL_REGISTRIES = "registries"


def down_in_update(snapshot: Snapshot, node: Node, options: Options) -> bool:
    if node.ready:
        return False
    if is_down_for_good(snapshot, node):
        return True
    mid_update = node.updating or node.failing
    return mid_update and older_than(snapshot, last_progress(snapshot, node), options.stuck_after)


def node_down_in_update(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    down = [node for node in snapshot.nodes.values() if down_in_update(snapshot, node, options)]
    proven = {node.current for node in snapshot.nodes.values() if node.done and node.ready}

    def shared_upgrade(node: Node) -> Hashable:
        found = suspects_on(snapshot, node)
        plain = found.upgrade and not found.by_users and not is_fatal(snapshot, node.disk_config)
        return plain and node.desired not in proven and RELEASE

    for key, nodes in by_cause(down, lambda node: _outage_key(snapshot, node), shared_upgrade):
        fatal_configs = {node.disk_config for node in nodes if is_fatal(snapshot, node.disk_config)}
        configs = sorted(fatal_configs or {node.desired for node in nodes})
        moved = [node for node in nodes if node.desired != node.current and not _was_down_before(snapshot, node)]
        untried = {node.desired for node in moved} - proven
        masters = any(node.control_plane for node in nodes)
        told = _on_fatal_config(snapshot, nodes, configs) if fatal_configs else not_back(snapshot, nodes, bool(untried))
        yield node_finding(
            snapshot,
            NODE_DOWN_IN_UPDATE,
            key,
            nodes,
            related=[*told.pop("related", ()), *config_refs(configs)],
            impact=f"{names_that(nodes, 'is', 'are')} NotReady" + (_control_plane_left(snapshot) if masters else ""),
            do_not=f"reboot or uncordon {'it' if len(nodes) == 1 else 'them'}"
            + (", or touch another control-plane node" if masters else ""),
            bad_configs=tuple(configs if fatal_configs else sorted(untried)),
            **told,
        )


def _was_down_before(snapshot: Snapshot, node: Node) -> bool:
    """Whether a revival has pointed the node at a config that was rendered only after it went down."""
    config, since = snapshot.machine_configs.get(node.desired), changed_at(node, "Ready")
    write = node.last_write("metadata", "annotations", f"{kinds.MCO_PREFIX}desiredConfig")
    return bool(
        write and write.client == kinds.FIELD_MANAGER and config and config.created and since and since < config.created
    )


def _outage_key(snapshot: Snapshot, node: Node) -> str:
    faults = fatal_faults(snapshot, node.disk_config)
    if any(is_registry_file(fault.path) for fault in faults):
        return FATAL_REGISTRIES
    return node.disk_config if faults else node.desired


def _control_plane_left(snapshot: Snapshot) -> str:
    members = [node for node in snapshot.nodes.values() if node.control_plane]
    left = sum(node.ready for node in members)
    return f"; {left} of {len(members)} control-plane nodes {'is' if left == 1 else 'are'} left"


def _on_fatal_config(snapshot: Snapshot, nodes: list[Node], configs: list[str]) -> dict[str, Any]:
    faults = {config: fatal_faults(snapshot, config)[0] for config in configs[:3]}
    traced = [case.culprit for case in fatal_cases(snapshot) if case.config in configs and case.traced]
    return {
        "culprits": [origin_of(snapshot, ref).ref for ref in traced],
        "summary": f"{names(nodes)} went down on a config with which {faults[configs[0]].program} cannot start",
        "evidence": [fault.told(config) for config, fault in faults.items()],
        "advice": (
            "A correction of its source does not reach a node that is down. Once that is made, the role recover_nodes "
            "points the node at the good config and mends that file over SSH, at the cost of one reboot."
        ),
    }


def node_stranded(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    stranded = [node for pool in snapshot.pools.values() for node in _stranded_in(snapshot, pool, options)]
    for config, nodes in grouped((node.desired, node) for node in stranded):
        pool = snapshot.pool_of(nodes[0])
        target = pool.target if pool else ""
        yield node_finding(
            snapshot,
            NODE_STRANDED,
            config,
            nodes,
            related=config_refs([config]),
            summary=f"{names_that(nodes, 'is', 'are')} still told to apply {config}, "
            "which is no longer the pool's target",
            evidence=[f"the target is {target}, but the controller has no slot for the node, or passes it over"],
            do_not=f"change currentConfig, or {NO_FORGED_STATE}",
            advice="Point only the desiredConfig annotation at the pool's target; the role recover_nodes does that.",
        )


def _stranded_in(snapshot: Snapshot, pool: Pool, options: Options) -> list[Node]:
    nodes = snapshot.nodes_of(pool) if pool.target else []
    astray = [node for node in nodes if node.current and node.desired not in ("", node.current, pool.target)]
    stuck = [node for node in astray if is_stuck(snapshot, node, options)]
    if stuck and has_no_slot(snapshot, pool, slot_holders(snapshot, pool, options)):
        return stuck
    return [node for node in stuck if is_passed_over(snapshot, node)]


RULES = (
    node_rule(NODE_DOWN_IN_UPDATE, node_down_in_update, [BY_FATAL_ENTRY, BY_FATAL_CONFIG, BY_PENDING_CERTIFICATE]),
    Rule(
        NODE_STRANDED,
        node_stranded,
        needs=[kinds.POOL, kinds.NODE],
        traits=[Trait.HOLDS_UP_POOL, Trait.ADVICE_RELEASES],
        causes=[Cause(rule, SAME_NODE) for rule in (NODE_DOWN_IN_UPDATE, NODE_DRAIN_BLOCKED, RENDERED_CONFIG_MISSING)],
    ),
)

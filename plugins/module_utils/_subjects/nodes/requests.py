"""Plans one step that a playbook asks for by name. It passes the same guards as a step that a finding calls for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

from ..._base.errors import InputError
from ..._mco.nodes import Node
from ..._mco.scope import chosen_nodes
from ..._mco.snapshot import Snapshot
from ..._planning.repair import PlanInput, Planner, Repair
from .force_steps import ForceUpdate, Revive
from .lost_configs import lost_configs, recreation_of
from .repairs import RECOVERY_RULES, findings_by_node
from .steps import NodeStep, Reannotate

# None where the node has no need of the step.
Choice = Callable[[Snapshot, Node], "NodeStep | None"]


def on_request(choose: Choice) -> Planner:
    def plan(given: PlanInput) -> Iterator[Repair]:
        if not given.options.nodes:
            raise InputError("name the nodes in the option nodes, or in mco_nodes")
        # The findings come along so that their causes hold the step.
        found = {node.name: findings for node, findings in findings_by_node(given, RECOVERY_RULES)}
        for node in chosen_nodes(given.snapshot, given.options):
            if step := choose(given.snapshot, node):
                repair = step.repair(given, [finding.id for finding in found.get(node.name, ())])
                yield replace(repair, once=True)

    return plan


def forcing(snapshot: Snapshot, node: Node) -> NodeStep:
    return ForceUpdate(node.ref, restart_daemon=not node.degraded)


def revival(snapshot: Snapshot, node: Node) -> NodeStep | None:
    return None if node.ready else Revive(node.ref)


def reannotation(rewrite: str, snapshot: Snapshot, node: Node) -> NodeStep | None:
    step, pool = Reannotate(node.ref, rewrite), snapshot.pool_of(node)
    wanted = step.annotations(pool.target).items() if pool else ()
    return None if pool and all(node.mco_annotation(key) == value for key, value in wanted) else step


def plan_recreations(given: PlanInput) -> Iterator[Repair]:
    snapshot = given.snapshot
    lost = (name for node in chosen_nodes(snapshot, given.options) for name in lost_configs(snapshot, node))
    return (recreation_of(snapshot, name).repair(given) for name in dict.fromkeys(lost))

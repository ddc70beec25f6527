"""What a forecast costs each pool."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..._base.text import listing
from ..._kube.objects import Json
from ..daemon.disruption import ACTIONS, NONE, REBOOT, Disruption, disruption
from ..generators.generation import frozen_by
from ..nodes import Node
from ..pools import Pool
from ..snapshot import Snapshot
from ..topology import is_layered


class Impact(NamedTuple):
    pool: str
    nodes: tuple[str, ...]
    cost: Disruption
    paused: bool

    def as_json(self) -> Json:
        return {
            "pool": self.pool,
            "nodes": len(self.nodes),
            "action": self.cost.action,
            "why": self.cost.why,
            "assumed": not self.cost.certain,
            "paused": self.paused,
            "node_names": list(self.nodes),
        }


def impact(
    predicted: Snapshot, baseline: Snapshot | None = None, doubts: Mapping[str, str] | None = None
) -> list[Impact]:
    """One entry for each pool, or several where its nodes differ in cost.

    Nodes that `baseline`, the forecast without the change, sends to the same config as freely are left out.
    Every node of a pool in `doubts` is assumed to reboot, for the reason given.
    """
    found = []
    for pool in predicted.pools.values():
        nodes = predicted.nodes_of(pool)
        entries = _known_impact(predicted, baseline, pool)
        doubt = (doubts or {}).get(pool.name)
        if doubt and nodes and not (entries[-1].cost.action == REBOOT and len(entries[-1].nodes) == len(nodes)):
            cost = Disruption(REBOOT, f"assumed: {doubt}", certain=False)
            entries = [Impact(pool.name, tuple(node.name for node in nodes), cost, pool.paused)]
        found += entries
    return found


def _known_impact(predicted: Snapshot, baseline: Snapshot | None, pool: Pool) -> list[Impact]:
    moving = [node for node in predicted.nodes_of(pool) if _moves(baseline, node, pool)]
    costs = {name: _cost(predicted, name, pool) for name in {node.disk_config for node in moving}}
    entries = []
    for action in ACTIONS:
        nodes = [node for node in moving if costs[node.disk_config].action == action]
        if nodes:
            entries.append(
                Impact(pool.name, tuple(node.name for node in nodes), costs[nodes[0].disk_config], pool.paused)
            )
    return entries or [Impact(pool.name, (), Disruption(NONE, _why_idle(predicted, pool)), pool.paused)]


def _cost(predicted: Snapshot, old: str, pool: Pool) -> Disruption:
    cost = disruption(predicted, old, pool.target)
    if cost.action != REBOOT and is_layered(predicted, pool):
        return Disruption(REBOOT, "assumed: the pool is layered, so a change may build a new image", certain=False)
    return cost


def _moves(baseline: Snapshot | None, node: Node, pool: Pool) -> bool:
    if not pool.target or node.disk_config in ("", pool.target):
        return False
    earlier = baseline.pool_of(node) if baseline else None
    if baseline is None or earlier is None or earlier.target != pool.target:
        return True
    # The change may release a rollout that was waiting.
    size = len(baseline.nodes_of(earlier))
    return not pool.paused and (earlier.paused or pool.max_unavailable(size) > earlier.max_unavailable(size))


def _why_idle(predicted: Snapshot, pool: Pool) -> str:
    if not predicted.nodes_of(pool):
        return "the pool has no nodes"
    if pool.is_true("RenderDegraded"):
        return "the pool cannot render"
    frozen = [owner.ref for owner in frozen_by(predicted, pool)]
    return f"the pool renders nothing while {listing(frozen)} has failed" if frozen else "no node gets a new config"

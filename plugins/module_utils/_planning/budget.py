"""Counts the reboots and drains that a run causes, against mco_max_reboots."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .._mco.daemon.disruption import REBOOT, disruption
from .._mco.render.forecast import nodes_to_update
from .._mco.snapshot import Snapshot
from .._mco.topology import control_plane
from .repair import Cost, Stage


@dataclass(frozen=True)
class RebootBudget:
    # A node's name for each reboot that was allowed it.
    granted: tuple[str, ...] = ()
    # The nodes counted so far, as they were then. Until a node has had that reboot, further changes ride along.
    counted: Mapping[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def spent(self) -> int:
        return len(self.granted)

    def after(self, snapshot: Snapshot, reboots: Iterable[str]) -> RebootBudget:
        marks = {name: (node.boot_id, node.current) for name in reboots if (node := snapshot.nodes.get(name))}
        fresh = [name for name, mark in marks.items() if self.counted.get(name) != mark]
        return RebootBudget((*self.granted, *fresh), {**self.counted, **marks}) if fresh else self


def rollout_reboots(snapshot: Snapshot, earlier_targets: Mapping[str, str]) -> tuple[str, ...]:
    """The nodes that must update because their pool's target is no longer the earlier one.

    A pool that someone else paused stays paused, so its nodes are not ours to count.
    """
    pools = [snapshot.pools[name] for name in earlier_targets if name in snapshot.pools]
    moved = [pool for pool in pools if pool.target != earlier_targets[pool.name]]
    released = [pool for pool in moved if not pool.paused or pool.paused_by_run]
    return tuple(node.name for pool in released for node in nodes_to_update(snapshot, pool))


def rollout_cost(snapshot: Snapshot, updated: Iterable[str]) -> Cost:
    """The cost of these nodes' going to their pools' targets. Only the control plane's need for a reboot matters."""
    names = tuple(dict.fromkeys(updated))
    members = [(node, snapshot.pool_of(node)) for node in control_plane(snapshot) if node.name in names]
    stay_up = [
        node.name
        for node, pool in members
        if pool and disruption(snapshot, node.disk_config, pool.target).action != REBOOT
    ]
    return Cost(Stage.CONFIG, names, stay_up=tuple(stay_up))

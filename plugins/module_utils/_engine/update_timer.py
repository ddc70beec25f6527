"""Times the updates of nodes from one read of the cluster to the next. Nodes keep no record of how long they took."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime

from .._kube.objects import timestamp
from .._mco.daemon.disruption import DRAIN, REBOOT, disruption
from .._mco.nodes import Node
from .._mco.snapshot import Snapshot
from .._planning.timetable import NodeTime


@dataclass
class _Update:
    # The node as it was before, and the last moment at which it was seen so.
    before: Node
    started: datetime
    pool: str
    action: str
    drained: datetime | None = None
    rebooted: datetime | None = None


class UpdateTimer:
    def __init__(self) -> None:
        self._previous: Snapshot | None = None
        self._under_way: dict[str, _Update] = {}
        self._finished: list[NodeTime] = []

    def observe(self, snapshot: Snapshot) -> None:
        previous, self._previous = self._previous, snapshot
        for node in snapshot.nodes.values() if previous else ():
            before, pool = previous and previous.nodes.get(node.name), snapshot.pool_of(node)
            if previous and before and pool and before.desired != node.desired:
                # The time of a node that was in trouble says nothing of the next one's.
                self._under_way.pop(node.name, None)
                if before.at_rest:
                    action = disruption(snapshot, before.current, node.desired).action
                    self._under_way[node.name] = _Update(before, previous.now, pool.name, action)
            if node.name in self._under_way:
                self._follow(node, self._under_way[node.name], snapshot.now)

    def collect(self) -> list[NodeTime]:
        """The updates that have ended since the last call."""
        finished, self._finished = self._finished, []
        return finished

    def _follow(self, node: Node, update: _Update, now: datetime) -> None:
        new_boot = node.boot_id != update.before.boot_id
        if node.applied_drain == f"drain-{node.desired}" or not node.ready or new_boot or node.done:
            update.drained = update.drained or now
        if new_boot and node.ready:
            update.rebooted = update.rebooted or now
        if node.at_rest and update.drained:
            del self._under_way[node.name]
            self._finished.append(
                NodeTime(
                    node.name,
                    update.pool,
                    update.action,
                    timestamp(update.started),
                    _seconds(update.started, now),
                    _seconds(update.started, update.drained) if update.action in (DRAIN, REBOOT) else None,
                    _seconds(update.drained, update.rebooted) if update.rebooted else None,
                )
            )


def _seconds(start: datetime, end: datetime) -> int:
    return max(0, math.ceil((end - start).total_seconds()))

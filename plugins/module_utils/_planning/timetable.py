"""How long nodes take to update, and whether one that starts now is back by mco_finish_by."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._base.options import Options
from .._kube.objects import parse_time
from .._mco.daemon.disruption import DRAIN, REBOOT, disruption
from .._mco.nodes import Node
from .._mco.snapshot import Snapshot

FINISH_BY = "mco_finish_by"
# Until a time is measured. Bare metal can take a quarter of an hour to reboot.
_ASSUMED_SECONDS = {REBOOT: 900, DRAIN: 300}
_ASSUMED_WITHOUT_DRAIN = 60


class NodeTime(NamedTuple):
    """One node's update, as a run watched it. The fields are keys of the journal and of the report."""

    node: str
    pool: str
    # What the update was expected to cost: none, reload, drain or reboot.
    action: str
    started_at: str
    seconds: int
    # None where the update had no such phase.
    drain_seconds: int | None
    reboot_seconds: int | None


class Timetable(NamedTuple):
    options: Options
    measured: Sequence[NodeTime] = ()

    def seconds_for(self, snapshot: Snapshot, node: Node) -> int:
        """The longest time measured for such an update: in the node's pool, or else in any."""
        pool = snapshot.pool_of(node)
        action = action_of(snapshot, node)
        alike = [times for times in self.measured if times.action == action]
        nearest = [times for times in alike if pool and times.pool == pool.name] or alike
        if nearest:
            return max(times.seconds for times in nearest)
        stated = self.options.node_time
        return _ASSUMED_SECONDS.get(action, _ASSUMED_WITHOUT_DRAIN) if stated is None else stated

    def is_measured(self, snapshot: Snapshot, node: Node) -> bool:
        action = action_of(snapshot, node)
        return any(times.action == action for times in self.measured)

    def fits(self, snapshot: Snapshot, nodes: Iterable[Node], delay: float = 0) -> bool:
        """Whether each of these nodes would be back in time, if it were started after that many seconds."""
        deadline = parse_time(self.options.finish_by)
        if deadline is None:
            return True
        left = (deadline - snapshot.now).total_seconds() - delay
        return all(self.seconds_for(snapshot, node) <= left for node in nodes)


def action_of(snapshot: Snapshot, node: Node) -> str:
    """What it costs the node to go to its pool's target. A repair of a node that has the target may reboot it."""
    pool = snapshot.pool_of(node)
    if pool is None or node.current == pool.target:
        return REBOOT
    return _action(snapshot, node.current, pool.target)


def _action(snapshot: Snapshot, old: str, new: str) -> str:
    known = snapshot.answers.setdefault(_action, {})
    if (old, new) not in known:
        known[old, new] = disruption(snapshot, old, new).action
    return str(known[old, new])

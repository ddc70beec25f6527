"""In which order a rollout moves nodes, and how long that is likely to take."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..._mco.daemon.disruption import DRAIN, REBOOT
from ..._mco.daemon.drain import Blocker, drain_blockers
from ..._mco.nodes import Node
from ..._mco.render.forecast import nodes_to_update
from ..._mco.snapshot import Snapshot
from ..._planning.timetable import Timetable, action_of
from ..preflight.costs import lasts


class Order(NamedTuple):
    """The nodes that have yet to be started."""

    canaries: list[Node]
    rest: list[Node]


def order_of(snapshot: Snapshot, pools: Collection[str], named: Sequence[str], tried: Collection[str] = ()) -> Order:
    """Each pool gets a canary, unless one of its nodes is `named`, or is among the canaries `tried` so far."""
    waiting = [
        node
        for pool in snapshot.pools.values()
        if pool.name in pools and (pool.paused_by_run or not pool.paused)
        for node in nodes_to_update(snapshot, pool)
        if node.desired != pool.target
    ]
    waiting.sort(key=lambda node: _place(snapshot, node))
    by_name = {node.name: node for node in waiting}
    canaries = [by_name[name] for name in dict.fromkeys(named) if name in by_name]
    started = [node for node in map(snapshot.nodes.get, tried) if node and node.name not in by_name]
    covered = {snapshot.pool_of(node) for node in (*canaries, *started)}
    for node in waiting:
        if snapshot.pool_of(node) not in covered:
            canaries.append(node)
            covered.add(snapshot.pool_of(node))
    canaries.sort(key=lambda node: node.control_plane)
    return Order(canaries, [node for node in waiting if node not in canaries])


def _place(snapshot: Snapshot, node: Node) -> tuple[object, ...]:
    """Plain workers first, and the control plane last. Like the controller, it finishes one zone before the next."""
    pool = snapshot.pool_of(node)
    blockers = drain_blockers(snapshot, [node])
    doubt = (node.unavailable, bool(lasting_blockers(snapshot, node)), bool(blockers))
    zone = str(node.labels.get("topology.kubernetes.io/zone") or "")
    return node.control_plane, pool and (pool.name != "worker", pool.name), doubt, zone, node.name


def lasting_blockers(snapshot: Snapshot, node: Node) -> list[Blocker]:
    """What would stop the drain of this node, if its update has one."""
    blockers = [blocker for blocker in drain_blockers(snapshot, [node]) if lasts(snapshot, blocker)]
    return blockers if blockers and action_of(snapshot, node) in (DRAIN, REBOOT) else []


def seconds_left(snapshot: Snapshot, order: Order, timetable: Timetable) -> int:
    """Canaries and the control plane go one at a time. The other pools go side by side, each at its own pace."""
    single = [*order.canaries, *(node for node in order.rest if node.control_plane)]
    others = [node for node in order.rest if not node.control_plane]
    pools = {pool: [node for node in others if snapshot.pool_of(node) is pool] for pool in snapshot.pools.values()}
    abreast = (
        math.ceil(len(nodes) / pool.max_unavailable(len(snapshot.nodes_of(pool))))
        * timetable.seconds_for(snapshot, nodes[0])
        for pool, nodes in pools.items()
        if nodes
    )
    soaks = len(order.canaries) * timetable.options.soak
    return sum(timetable.seconds_for(snapshot, node) for node in single) + soaks + max(abreast, default=0)

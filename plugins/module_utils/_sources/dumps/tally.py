"""Checks that a dump's pools and nodes add up. What is lacking may be the very pool or node that is stuck."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..._base.text import count, listing
from ..._kube import kinds
from ..._kube.objects import dig_text
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from ..._mco.snapshot import Snapshot

_IN_EVERY_CLUSTER = ("master", "worker")
_RENDERED_FOR = re.compile(r"rendered-(.+)-[0-9a-f]+")


def tallied(snapshot: Snapshot) -> Snapshot:
    """The snapshot with its `mismatches`. That a kind is absent altogether is told elsewhere."""
    if not snapshot.pools or not snapshot.nodes:
        return snapshot
    lacking = [f"the dump lacks the pool {name}, which {why}" for name, why in sorted(_absent_pools(snapshot).items())]
    lacking += _absent_nodes(snapshot)
    counted = sum(pool.machine_count or 0 for pool in snapshot.pools.values())
    if not lacking and counted > len(snapshot.nodes):
        note = f"the pools count {counted} nodes and the dump holds {len(snapshot.nodes)}, as some are changing pools"
        return replace(snapshot, gaps={**snapshot.gaps, "missing nodes": note})
    return replace(snapshot, mismatches=tuple(lacking))


def _absent_pools(snapshot: Snapshot) -> dict[str, str]:
    """Each with the sign that it exists."""
    signs = dict.fromkeys(_IN_EVERY_CLUSTER, "every cluster has")
    for config in snapshot.machine_configs.values():
        for owner in config.owners:
            if owner.get("kind") == kinds.POOL.name:
                signs.setdefault(dig_text(owner, "name"), f"owns {config.name}")
    users: dict[str, list[str]] = {}
    for node in snapshot.nodes.values():
        rendered = _RENDERED_FOR.fullmatch(node.desired)
        if rendered and rendered[1] not in snapshot.pools and _is_uncounted(snapshot, node):
            users.setdefault(rendered[1], []).append(node.name)
    signs.update({name: f"rendered the config of {listing(nodes)}" for name, nodes in users.items()})
    return {name: sign for name, sign in signs.items() if name not in snapshot.pools}


def _is_uncounted(snapshot: Snapshot, node: Node) -> bool:
    """The node of a deleted pool keeps that pool's config for a while, but another pool counts it."""
    pool = snapshot.pool_of(node)
    if pool is None:
        return not snapshot.pools_selecting(node)
    return pool.machine_count is not None and pool.machine_count < len(snapshot.nodes_of(pool))


def _absent_nodes(snapshot: Snapshot) -> Iterator[str]:
    """More nodes than a pool counts are no fault: they have just joined, and each of them is judged."""
    for pool in snapshot.pools.values():
        held, counted = len(snapshot.nodes_of(pool)), pool.machine_count or 0
        if held < counted and held + len(_just_moved(snapshot, pool)) < counted:
            yield f"the pool {pool.name} counts {count(counted, 'node')}, but the dump holds {held} of them"
        elif pool.machine_count is None and pool.target and not held and pool.name != "master":
            yield f"the dump holds no node of the pool {pool.name}, and no status that says how many it has"
        elif pool.name == "master" and not any(pool.selects_node(node) for node in snapshot.nodes.values()):
            yield "the dump holds no node of the pool master"


def _just_moved(snapshot: Snapshot, pool: Pool) -> list[Node]:
    """The nodes that the pool may still count: they run its config, and their new pool's count is off too."""
    members = snapshot.nodes_of(pool)
    troubled = {
        "unavailableMachineCount": sum(node.unavailable for node in members),
        "degradedMachineCount": sum(node.degraded for node in members),
    }
    if any(pool.status.get(key) not in (None, *range(held + 1)) for key, held in troubled.items()):
        return []
    return [
        node
        for other in snapshot.pools.values()
        if other is not pool and other.machine_count != len(snapshot.nodes_of(other))
        for node in snapshot.nodes_of(other)
        if node.current and node.current in (pool.current, pool.target)
    ]

"""Which rendered configs can go, and when none may."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from ..._base.text import listing
from ..._kube.objects import KubeObject
from ..._mco.generators.generation import generation_lag
from ..._mco.machine_configs import MachineConfig, pool_name_of
from ..._mco.pools import PAUSED_BY
from ..._mco.render.rendering import render_lag
from ..._mco.snapshot import Snapshot
from ..._mco.topology import is_layered

_RENDERED_NAME = re.compile(r"rendered-[\w.-]*\w")


def named_configs(snapshot: Snapshot, builds: Iterable[KubeObject]) -> set[str]:
    """Every rendered config that a pool, a node or a build names, wherever in it."""
    names = {name for pool in snapshot.pools.values() for name in (pool.target, pool.current)}
    names.update(name for node in snapshot.nodes.values() for name in (node.current, node.desired))
    mentions = [*(node.annotations for node in snapshot.nodes.values()), *(build.raw for build in builds)]
    return names | set(_RENDERED_NAME.findall(json.dumps(mentions, default=str)))


def prunable(snapshot: Snapshot, in_use: set[str], keep: int, pools: Iterable[str] = ()) -> list[MachineConfig]:
    """The rendered configs that can go.

    Oldest first. The newest `keep` of each pool stay, as does one of unknown age and all of a layered pool's.
    """
    by_pool: dict[str, list[MachineConfig]] = {}
    for config in snapshot.machine_configs.values():
        if (
            config.created
            and not config.deleting
            and not any(pool.consumes(config) for pool in snapshot.pools.values())
        ):
            by_pool.setdefault(pool_name_of(config), []).append(config)
    layered = {name for name, pool in snapshot.pools.items() if is_layered(snapshot, pool)}
    old = []
    for name in sorted((set(pools) or set(by_pool)) - layered - {""}):
        newest_first = sorted(by_pool.get(name, []), key=lambda config: config.created or snapshot.now, reverse=True)
        old += [config for config in reversed(newest_first[keep:]) if config.name not in in_use]
    return old


def reasons_cluster_is_busy(snapshot: Snapshot) -> list[str]:
    """What is degraded or updating, by the pools and nodes alone."""
    reasons = []
    for pool in snapshot.pools.values():
        states = [state for state in ("Degraded", "RenderDegraded", "NodeDegraded", "Updating") if pool.is_true(state)]
        behind = [node.name for node in snapshot.nodes_of(pool) if node.current != pool.target]
        if states:
            reasons.append(f"pool {pool.name} is {states[0]}")
        elif behind:
            reasons.append(f"pool {pool.name} has yet to update {listing(behind)}")
        elif run_id := pool.pause_mark(PAUSED_BY):
            reasons.append(f"run {run_id} has not finished with pool {pool.name}")
    busy = [node for node in snapshot.nodes.values() if node.state and not node.done]
    return reasons + [f"node {node.name} is {node.state if node.degraded else 'updating'}" for node in busy]


def reasons_not_to_prune(snapshot: Snapshot) -> list[str]:
    """Why nothing may be pruned now.

    A repair may need an old rendered config, and a change that is being rendered may return to one.
    """
    reasons = reasons_cluster_is_busy(snapshot)
    for state in ("Degraded", "Progressing"):
        if snapshot.operator and snapshot.operator.is_true(state):
            reasons.append(f"the machine-config operator is {state}")
    for pool in snapshot.pools.values():
        reasons += [*generation_lag(snapshot, pool), *render_lag(snapshot, pool)][:1]
    if not snapshot.pools or not snapshot.nodes:
        reasons.append("there are no pools or no nodes to tell what is in use")
    return reasons

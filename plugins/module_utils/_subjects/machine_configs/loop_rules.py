"""Sources that are rewritten again and again, so that their pools never finish."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from datetime import timedelta

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.rule import Rule
from ..._kube import kinds
from ..._kube.objects import KubeObject
from ..._mco.daemon.progress import older_than, rollout_pending
from ..._mco.machine_configs import MachineConfig
from ..._mco.pools import Pool
from ..._mco.render.attribution import last_written
from ..._mco.render.provenance import Origin, is_from_tuning, origin_of
from ..._mco.render.rendering import sources_of
from ..._mco.snapshot import Snapshot

CONFIG_REWRITTEN_IN_LOOP = "config_rewritten_in_loop"

# A snapshot shows no loop, only its count of rewrites. These are counts that people's edits do not reach.
_FAST_REWRITES, _FAST_SECONDS_EACH = 12, 600
_MANY_REWRITES, _COUNTLESS_REWRITES = 30, 200


def config_rewritten_in_loop(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    looping: dict[KubeObject, list[Pool]] = {}
    for pool in snapshot.pools.values():
        if not pool.paused and rollout_pending(snapshot, pool):
            for item in _written_sources(snapshot, pool):
                if _loops(snapshot, pool, item, options):
                    looping.setdefault(item, []).append(pool)
    for item, pools in looping.items():
        origin = origin_of(snapshot, item.ref)
        # What is generated from a looping object loops with it.
        if not any(other.ref in origin.chain[:-1] for other in looping):
            yield _finding(item, origin, pools)


def _written_sources(snapshot: Snapshot, pool: Pool) -> list[KubeObject]:
    """The pool's sources and what they come of, less the controller's own, which every upgrade rewrites."""
    sources = [source for source in sources_of(snapshot, pool) if source.generation >= _FAST_REWRITES]
    makers = (ref for source in sources for ref in origin_of(snapshot, source.ref).chain)
    items = (snapshot.objects[ref] for ref in dict.fromkeys(makers) if ref in snapshot.objects)
    return [
        item
        for item in items
        if item.ref.kind != kinds.CONTROLLER_CONFIG.name
        and not (isinstance(item, MachineConfig) and item.controller_hash)
    ]


def _loops(snapshot: Snapshot, pool: Pool, item: KubeObject, options: Options) -> bool:
    written = last_written(item)
    if item.generation < _FAST_REWRITES or older_than(snapshot, written, options.stuck_after):
        return False
    # Rollouts and their ways back rewrite an object too, but only when a person asks.
    if (last := item.last_write("spec")) and last.client == kinds.FIELD_MANAGER:
        return False
    fast = item.created is not None and not older_than(snapshot, item.created, item.generation * _FAST_SECONDS_EACH)
    # A flip back and forth makes no new rendered config, so the pool moves between old ones.
    target = snapshot.machine_configs.get(pool.target)
    reused = bool(target and target.created and written and written > target.created + timedelta(minutes=1))
    return (
        fast
        or (item.generation >= _MANY_REWRITES and reused)
        or (item.generation >= _COUNTLESS_REWRITES and bool(written))
    )


def _finding(item: KubeObject, origin: Origin, pools: list[Pool]) -> Finding:
    clients = listing(dict.fromkeys(write.client for write in item.writes("spec")))
    if isinstance(item, MachineConfig) and is_from_tuning(item):
        advice = (
            "The Node Tuning Operator works out its kernel arguments on each node, and the pool's nodes disagree, "
            "most often in their number of CPUs. Give each kind of machine a pool of its own, or take the arguments "
            "that depend on the machine out of the Tuned profile."
        )
    else:
        advice = (
            f"Two writers disagree about it{f', one of them {origin.keeper}' if origin.keeper else ''}. Watch with "
            f"`oc get {item.ref.kind.lower()} {shlex.quote(item.name)} -w -o yaml --show-managed-fields`, and stop one."
        )
    return Finding(
        CONFIG_REWRITTEN_IN_LOOP,
        item.name,
        Severity.CRITICAL if item.generation >= _MANY_REWRITES else Severity.WARNING,
        tuple(dict.fromkeys([item.ref, *origin.refs, *(pool.ref for pool in pools)])),
        f"{item.ref} is rewritten in a loop, so the rollout in {listing(pool.name for pool in pools)} never ends",
        f"{advice} A pause of the pool stops the updates meanwhile.",
        evidence=(
            f"it is at generation {item.generation}",
            *([f"its spec is written by {clients}"] if clients else []),
        ),
        impact="nodes are updated again and again, and an upgrade cannot finish",
        do_not="delete it: its writer makes it again, and each change is another rollout",
        pools=tuple(pool.name for pool in pools),
    )


RULES = (Rule(CONFIG_REWRITTEN_IN_LOOP, config_rewritten_in_loop),)

"""Tells a pool's past rollouts from the rendered configs that they left behind."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import cast

from .._base.text import count
from .._kube import kinds
from .._kube.objects import timestamp
from .._mco.daemon.progress import rollout_pending
from .._mco.machine_configs import MachineConfig, pool_name_of
from .._mco.pools import Pool
from .._mco.render.attribution import Contribution, contributions
from .._mco.snapshot import Snapshot
from .differences import describe_difference
from .report import object_json
from .report_types import ChangeSourceJson, RolloutJson

# A source is written a few seconds before its config is rendered, and a generator can lag.
_SLACK = timedelta(minutes=2)
# The controller waits five seconds before it hands out a target, and a node needs longer to act on it.
_BRIEF = timedelta(seconds=30)

_LIMITS = (
    "a rollout is dated by its rendered config; its nodes updated later, one after another, or when a pause ended",
    "a return to an earlier config renders nothing, so only the latest one is on record; pruned configs are not",
    "an object records only the last write of each client, and a deleted one nothing; the audit log has the person",
    "costs are worked out with today's release, node count and node disruption policies",
)


def rendered_configs(snapshot: Snapshot, pool: Pool) -> list[MachineConfig]:
    """Those whose time is on record, oldest first."""
    own = [item for item in snapshot.machine_configs.values() if item.created and pool_name_of(item) == pool.name]
    return sorted(own, key=lambda item: (item.created, item.name == pool.target, item.name == pool.current))


def history_of(snapshot: Snapshot, pools: Sequence[Pool], most: int) -> tuple[list[RolloutJson], list[str]]:
    """The rollouts, newest first, and what the cluster no longer records."""
    rollouts: list[RolloutJson] = []
    limits = []
    for pool in pools:
        configs = rendered_configs(snapshot, pool)
        found = _rollouts(snapshot, pool, configs[-most - 1 :])
        rollouts += found[-most:]
        if left_out := max(0, len(configs) - most - 1) + max(0, len(found) - most):
            limits.append(
                f"pool {pool.name} has {count(left_out, 'earlier rollout')}, which mco_most_rollouts leaves out"
            )
        elif not configs:
            limits.append(f"pool {pool.name} has no rendered config with a time")
        elif pool.created and configs[0].created and configs[0].created - pool.created > timedelta(hours=2):
            limits.append(f"the configs of pool {pool.name} from before {timestamp(configs[0].created)} are gone")
    if kinds.MACHINE_CONFIG not in snapshot.complete:
        limits.append(f"rollouts may be missing: {snapshot.why_incomplete(kinds.MACHINE_CONFIG)}")
    rollouts.sort(key=lambda rollout: rollout["at"] or timestamp(snapshot.now))
    return rollouts[::-1], [*limits, *_LIMITS]


def _rollouts(snapshot: Snapshot, pool: Pool, configs: list[MachineConfig]) -> list[RolloutJson]:
    steps = [(old, new, new.created) for old, new in zip(configs, configs[1:])]
    target = snapshot.machine_configs.get(pool.target)
    returned = bool(configs and target and target is not configs[-1] and target.created)
    if target and returned:
        write = pool.last_write("spec", "configuration")
        steps.append((configs[-1], target, write.at if write else None))
    rollouts = []
    for (old, new, at), following in zip_longest(steps, steps[1:]):
        brief = bool(following and at and following[2] and following[2] - at < _BRIEF)
        state = _present_state(snapshot, pool) if not following else "superseded" if brief else "past"
        finished = pool.condition_if("Updated") if state == "done" else None
        end = finished.since if finished and finished.since and (not at or finished.since >= at) else None
        difference = describe_difference(snapshot, old.name, new.name, pool, ())
        found, untraced = contributions(snapshot, pool, old, new) if old.has_body and new.has_body else ([], [])
        rollout: RolloutJson = {
            "pool": pool.name,
            "at": timestamp(at) if at else None,
            "finished_at": timestamp(end) if end else None,
            "state": state,
            "returned": returned and not following,
            "old_config": old.name,
            "new_config": new.name,
            "action": difference["action"],
            "why": difference["why"],
            "assumed": difference["assumed"],
            "nodes": len(snapshot.nodes_of(pool)) or pool.machine_count or 0,
            "changes": [
                {key: item[key] for key in ("kind", "name", "change", "action")} for item in difference["changes"]
            ],
            "sources": [_source(snapshot, item, at) for item in found],
            "untraced": [str(change) for change in untraced],
        }
        rollouts.append(rollout)
    return rollouts


def _present_state(snapshot: Snapshot, pool: Pool) -> str:
    if pool.current == pool.target and not rollout_pending(snapshot, pool):
        return "done"
    return "paused" if pool.paused else "rolling"


def _source(snapshot: Snapshot, found: Contribution, at: datetime | None) -> ChangeSourceJson:
    item = snapshot.objects.get(found.ref)
    # A client that has written since has overwritten its own record, so no earlier one can be taken for the writer.
    write = item.last_write("spec") if item and not found.withdrawn else None
    if write and write.at and at and write.at > at + _SLACK:
        write = None
    source = {
        **object_json(found.ref),
        "related": [object_json(ref) for ref in found.origin.refs[1:]],
        "summary": str(found),
        "removed": found.withdrawn,
        "written_by": write.client if write else None,
        "written_at": timestamp(write.at) if write and write.at else None,
        "kept_by": str(found.origin.keeper) if found.origin.keeper else None,
    }
    return cast(ChangeSourceJson, source)

"""Keeps the rollouts of a repair within mco_finish_by. The controller starts nodes, so only a pause can stop it."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence

from .._base.errors import WaitTimeout
from .._base.text import listing
from .._mco.daemon.progress import making_progress
from .._mco.nodes import Node
from .._mco.pools import PausedFor, Pool
from .._mco.render.forecast import nodes_to_update
from .._mco.snapshot import Snapshot
from .._planning.gate import rollout_hold
from . import pausing
from .journal import Batch
from .run import Run, Waiting
from .watcher import LONGEST_PAUSE


def is_too_late(run: Run, snapshot: Snapshot, pool: Pool) -> bool:
    """Whether the controller, left to itself until the next read, could start a node that is not back in time."""
    if not run.options.finish_by:
        return False
    return not run.timetable.fits(snapshot, _unstarted(snapshot, pool), LONGEST_PAUSE)


def out_of_time(run: Run, pools: Sequence[str]) -> Waiting:
    message = f"{listing(pools)} stays paused, or a node could be started that is not back by {run.options.finish_by}"
    return Waiting(PausedFor.REPAIR_WINDOW, message)


def rolling_pools(run: Run, snapshot: Snapshot, names: Collection[str]) -> list[Pool]:
    """Those of these pools in which nodes have yet to be started.
    One with a bad target is left out: a pause of ours could never be lifted, and would hold up its repair.
    """
    pools = [pool for pool in snapshot.pools.values() if pool.name in names and not pool.paused]
    return [pool for pool in pools if _unstarted(snapshot, pool) and not rollout_hold(snapshot, run.judge, pool)]


def close_window(run: Run, pools: Sequence[Pool]) -> Waiting:
    """Pauses these pools in a batch of their own, which the next run finishes, and sees their last nodes back."""
    names = [pool.name for pool in pools]
    # With no earlier target, the next run counts every node that is left against its consent.
    run.journal.batches.append(Batch([], dict.fromkeys(names, "")))
    run.save()
    for name in names:
        pausing.pause(run, name, PausedFor.REPAIR_WINDOW)

    def updating(snapshot: Snapshot) -> list[str]:
        nodes = (node for pool in snapshot.pools.values() if pool.name in names for node in snapshot.nodes_of(pool))
        return [node.name for node in nodes if making_progress(snapshot, node, run.options.stuck_after)]

    with contextlib.suppress(WaitTimeout):
        run.watcher.wait("the nodes that have begun", updating, run.options.timeout)
    return out_of_time(run, names)


def _unstarted(snapshot: Snapshot, pool: Pool) -> list[Node]:
    return [node for node in nodes_to_update(snapshot, pool) if node.desired != pool.target]

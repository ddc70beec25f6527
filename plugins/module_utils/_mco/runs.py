"""What the pools' marks, the journals' labels and the Lease say of this collection's own runs."""

from __future__ import annotations

from .pools import PAUSED_BY, PausedFor, Pool
from .snapshot import Snapshot


def marked_pools(snapshot: Snapshot) -> dict[str, list[Pool]]:
    """By run id, the pools that a run has paused and not released. The mark outlives an unpause by hand."""
    marked: dict[str, list[Pool]] = {}
    for pool in snapshot.pools.values():
        if pool.annotations.get(PAUSED_BY):
            marked.setdefault(str(pool.annotations[PAUSED_BY]), []).append(pool)
    return marked


def runs_in_order(snapshot: Snapshot) -> dict[str, PausedFor]:
    """The runs that keep pools paused on purpose, each with its reason. One that was killed is not among them."""
    found = {}
    for run_id, pools in marked_pools(snapshot).items():
        reason, *others = {pool.paused_for for pool in pools}
        recorded = snapshot.open_runs is None or run_id in snapshot.open_runs
        if reason and not others and recorded and (reason is not PausedFor.ROLLOUT or snapshot.lease_is_live):
            found[run_id] = reason
    return found


def runs_to_finish(snapshot: Snapshot) -> list[str]:
    """The runs that the next repair has to finish first. A rollout that waits, or is at work, is left to itself."""
    left_alone = {run_id for run_id, why in runs_in_order(snapshot).items() if why is not PausedFor.REPAIR_WINDOW}
    unfinished = sorted(marked_pools(snapshot)) if snapshot.open_runs is None else snapshot.open_runs
    return [run_id for run_id in unfinished if run_id not in left_alone]

"""Pauses pools for a batch of config repairs. Only a pause that carries our mark is ever lifted."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Callable

from .._base.errors import Conflict
from .._kube.kinds import POOL
from .._kube.objects import Json, Ref, dig
from .._mco.pools import PAUSED_BY, PausedFor, Pool
from .._mco.snapshot import Snapshot
from .._planning.steps import with_value
from .run import Run
from .watcher import REASON
from .writes import compare_and_swap, replace_values

_PAUSED = ["spec", "paused"]
_MARK = ["metadata", "annotations", PAUSED_BY]
_NUDGE = ["metadata", "annotations", "unstick.mco/nudge"]


def pause(run: Run, name: str, reason: PausedFor | None = None) -> None:
    """Pauses a pool, and marks the pause as ours.

    A pause that a dead run of ours left is taken over. Anyone else's is left as it is.
    """

    batch = run.journal.open_batch
    what = f"keep pool {name} paused ({reason})" if reason else f"pause pool {name}"
    reason = reason or (PausedFor.ROLLOUT if batch and batch.paces_nodes else None)

    def edit(pool: Pool) -> Json:
        if pool.paused and not pool.paused_by_run and not run.watcher.is_ours(pool):
            return pool.raw
        run.paused.add(name)
        marked = with_value(with_value(pool.raw, _PAUSED, True), _MARK, run.journal.id)
        return with_value(marked, REASON, reason.value if reason else None)

    _edit(run, name, edit, what)


def confirm_paused(run: Run, names: list[str]) -> None:
    """Stops the run if one of the pools has been unpaused.

    A GitOps controller may put `paused` back, and the next write would then reach the nodes.
    """
    for name in names:
        pool = run.api.get(POOL.path(name))
        if pool and not dig(pool, *_PAUSED):
            raise _lifted(Pool(pool))


def require_own_pauses(run: Run, snapshot: Snapshot, names: Iterable[str]) -> None:
    """Stops the run if its own pause was lifted while it waited for the controller.

    The pause is put back first, since the gate has not yet judged what the nodes would get.
    """
    lifted = [snapshot.pools[name] for name in run.paused.intersection(names, snapshot.pools)]
    lifted = [pool for pool in lifted if not pool.paused]
    for pool in lifted:
        pause(run, pool.name)
    if lifted:
        raise _lifted(lifted[0])


def _lifted(pool: Pool) -> Conflict:
    write = pool.last_write("spec", "paused")
    return Conflict(
        f"someone unpaused pool {pool.name} in the middle of the "
        f"repair{f' (the client {write.client})' if write else ''}, "
        "so its nodes may be taking a half-way config. If a GitOps controller or the Compliance Operator did, "
        "suspend it first"
    )


class TargetMoved(Conflict):
    """The pool has another target than the one that the gate judged."""


def unpause(run: Run, name: str, judged_target: str) -> None:
    def edit(pool: Pool) -> Json:
        if pool.paused_by_run and pool.target != judged_target:
            raise TargetMoved(f"the target of pool {name} keeps changing, so it cannot be judged")
        ours = pool.paused_by_run or run.watcher.is_ours(pool)
        if pool.paused_for and not ours:
            # The marks are those of a rollout that waits.
            return with_value(pool.raw, _NUDGE, None)
        unmarked = with_value(with_value(with_value(pool.raw, _MARK, None), _NUDGE, None), REASON, None)
        return with_value(unmarked, _PAUSED, False) if ours else unmarked

    _edit(run, name, edit, f"restore the pause state of pool {name}")
    run.paused.discard(name)


def nudge(run: Run, name: str) -> None:
    """Make the controller render the pool again: it ignores some changes until the pool's next event."""
    _edit(run, name, lambda pool: with_value(pool.raw, _NUDGE, run.api.now().isoformat()), f"nudge pool {name}")


def _edit(run: Run, name: str, edit: Callable[[Pool], Json], what: str) -> None:
    ref = Ref(POOL.name, name)

    def attempt(current: Json | None) -> bool:
        if current is None:
            return False
        wanted = edit(Pool(current))
        paths = [path for path in (_PAUSED, _MARK, REASON, _NUDGE) if dig(wanted, *path) != dig(current, *path)]
        if paths:
            replace_values(run, ref, current, wanted, *paths)
        return bool(paths)

    if compare_and_swap(run, ref, attempt):
        run.wrote(ref, what)

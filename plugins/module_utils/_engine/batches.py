"""Runs one batch, new or resumed: its steps, its checks, and for config repairs the pause around them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from .._base.errors import Refusal, UnstickError, WaitTimeout
from .._kube.api import ApiError
from .._mco.pools import Pool
from .._mco.render.rendering import render_lag
from .._mco.snapshot import Snapshot
from .._mco.topology import has_small_control_plane
from .._planning.budget import rollout_cost, rollout_reboots
from .._planning.gate import unpause_hold
from .._planning.plan import after_repairs
from .._planning.repair import Repair, Stage
from .._planning.unfinished import earlier_targets
from .._sources.runs import RunState
from . import pausing
from .giving_up import is_outage, unpausing_on_failure
from .journal import Batch, Journal, RepairRecord, StepEntry, StepState
from .run import Held, Run
from .window import is_too_late, out_of_time

_FIRST_NUDGE_SECONDS = 8
# However short mco_timeout is, the controller gets this long: giving up may leave the pools paused.
_LEAST_SETTLE_SECONDS = 60
_MOST_TARGET_MOVES = 5


def new_batch(repairs: Sequence[Repair], snapshot: Snapshot, given_up: Journal | None = None) -> Batch:
    """Makes the batch for these repairs. `given_up` is the unfinished run that these repairs revert."""
    batch = Batch([RepairRecord.of(repair) for repair in repairs])
    if repairs[0].stage == Stage.CONFIG:
        names = {name for repair in repairs for name in repair.pools}
        pools = [pool for pool in snapshot.pools.values() if pool.name in names]
        batch.targets = earlier_targets(
            snapshot, {pool.name: _last_whole_target(pool, given_up) for pool in pools}, True
        )
        result = after_repairs(snapshot, repairs)
        batch.unrenderable = [name for name in batch.targets if render_lag(result, result.pools[name])]
        batch.takes_over = given_up.id if given_up else ""
    return batch


def _last_whole_target(pool: Pool, given_up: Journal | None) -> str:
    """The pool's target from before any unfinished write.

    A pool that a dead run left paused may already target a half-way state.
    """
    if not pool.paused_by_run:
        return pool.target
    recorded = given_up.open_batch.targets.get(pool.name) if given_up and given_up.open_batch else None
    return recorded or pool.current


def extend_batch(batch: Batch, repairs: Sequence[Repair], snapshot: Snapshot) -> None:
    """Put today's config repairs under the pause of a resumed batch, so that no node reboots twice for them."""
    if repairs:
        added = new_batch(repairs, snapshot)
        batch.records += added.records
        batch.unrenderable = sorted({*added.unrenderable, *set(batch.unrenderable).difference(added.targets)})
        batch.targets = {**added.targets, **batch.targets}


def ask_consent(run: Run, batch: Batch, snapshot: Snapshot) -> None:
    """Checks consent before a batch's steps. A config repair's reboots are counted when its pools are released."""
    if not batch.pending:
        return
    if batch.targets:
        _forget_updates_under_way(run, batch, snapshot)
        # The forecast is costly, and only downtime depends on it.
        result = after_repairs(snapshot, batch.remaining) if has_small_control_plane(snapshot) else snapshot
        run.ask(rollout_cost(result, (name for repair in batch.repairs for name in repair.reboots)), snapshot)
        return
    for repair in batch.repairs:
        # A node step that has begun asks again before any further write. Until then it only waits, or cleans up.
        if repair.stage != Stage.NODE or not batch.touched:
            run.spend(repair.cost, snapshot)


def run_batch(run: Run, batch: Batch) -> None:
    """Carries a batch out.

    The batch is in the journal already. It stays open only where the next run has to finish it.
    """
    if batch.targets:
        _run_under_pause(run, batch)
        return
    try:
        for record in batch.records:
            run.unpaused_repair = record.repair
            _run_steps(run, record)
            for check in record.repair.checks:
                run.perform(check, StepEntry(check))
    except (Refusal, WaitTimeout, ApiError) as error:
        # Only an outage is worth resuming. After anything else, the next run plans afresh.
        if not is_outage(error):
            _close(run, batch)
        raise
    finally:
        run.unpaused_repair = None
    _close(run, batch)


def finish_writes(run: Run, batch: Batch) -> UnstickError | None:
    """Make a paused batch's remaining writes, and wait for the controller. Returns why a repair was turned down."""
    # Once all is written, a resumed run must not pause a pool that is rolling out already.
    with unpausing_on_failure(run, batch):
        rejection = _write_under_pause(run, batch) if batch.pending else None
        if batch.touched:
            settle(run, batch, list(batch.targets))
    return rejection


def _run_under_pause(run: Run, batch: Batch) -> None:
    """Pauses the pools, writes, and releases them."""
    with unpausing_on_failure(run, batch):
        rejection = _write_under_pause(run, batch) if batch.pending else None
        _release(run, batch)
    _close(run, batch)
    if rejection:
        raise rejection


def _release(run: Run, batch: Batch) -> None:
    """Unpause each pool on a fresh read of what the controller really rendered. One that the gate bars stays paused."""
    waiting, barred, late, moves = list(batch.targets), [], [], 0
    while waiting:
        snapshot = settle(run, batch, waiting) if batch.touched else run.watcher.read()
        if len(waiting) == len(batch.targets) and not moves:
            _forget_updates_under_way(run, batch, snapshot)
        ours = [pool for pool in map(snapshot.pools.get, waiting) if pool and pool.paused_by_run]
        holds = {pool.name: unpause_hold(snapshot, run.judge, pool, batch.targets[pool.name]) for pool in ours}
        passing = {name: batch.targets[name] for name, hold in holds.items() if not hold}
        run.spend(rollout_cost(snapshot, rollout_reboots(snapshot, passing)), snapshot)
        name = waiting[0]
        if hold := holds.get(name):
            barred.append(hold)
        elif name in passing and is_too_late(run, snapshot, snapshot.pools[name]):
            late.append(name)
        else:
            try:
                pausing.unpause(run, name, snapshot.pools[name].target if name in snapshot.pools else "")
            except pausing.TargetMoved:
                moves += 1
                if moves > _MOST_TARGET_MOVES:
                    raise
                continue
        waiting.remove(name)
    if barred:
        raise Held(*barred)
    if late:
        raise out_of_time(run, late)


def _forget_updates_under_way(run: Run, batch: Batch, snapshot: Snapshot) -> None:
    """Stops further changes from riding along with an update that has begun.

    A node that has set out on an update finishes it first, so this batch costs it another.
    """
    pools = [pool for pool in snapshot.pools.values() if pool.name in batch.targets]
    gone = {node.name for pool in pools for node in snapshot.nodes_of(pool) if node.desired != node.current}
    counted = {name: mark for name, mark in run.budget.counted.items() if name not in gone}
    run.budget = replace(run.budget, counted=counted)


def _write_under_pause(run: Run, batch: Batch) -> UnstickError | None:
    """Returns the reason for a repair that was turned down before its first write; those before it stand."""
    for position, record in enumerate(batch.records):
        try:
            for name in batch.targets if position == 0 else ():
                pausing.pause(run, name)
            _run_steps(run, record, paused=list(batch.targets))
        except (Refusal, ApiError) as error:
            if batch.takes_over or any(later.touched for later in batch.records[position:]) or is_outage(error):
                raise
            del batch.records[position:]
            run.save()
            return error
    return None


def _run_steps(run: Run, record: RepairRecord, paused: list[str] | None = None) -> None:
    for entry in record.entries:
        if entry.state in (StepState.DONE, StepState.PASSED):
            continue
        fresh, writes = entry.state == StepState.PLANNED, run.writes
        pausing.confirm_paused(run, paused or [])
        try:
            run.perform(entry.step, entry)
        except (Refusal, ApiError) as error:
            # A single write that was turned down has not happened, whatever was noted for it.
            if fresh and entry.written and entry.step.atomic and run.writes == writes and not is_outage(error):
                entry.state, entry.notes = StepState.PLANNED, {}
                run.save()
            raise
        entry.state = StepState.DONE if entry.written else StepState.PASSED
        run.save()


def settle(run: Run, batch: Batch, pools: Sequence[str]) -> Snapshot:
    """Wait until the content is right: no sleep, name or condition can tell that the controller has caught up."""
    checks = [check for repair in batch.repairs for check in repair.checks]
    nudge_at, nudge_gap = None, _FIRST_NUDGE_SECONDS

    def unmet(snapshot: Snapshot) -> list[str]:
        nonlocal nudge_at, nudge_gap
        pausing.require_own_pauses(run, snapshot, pools)
        missing = [reason for check in checks for reason in check.unmet(snapshot)]
        lagging = _lagging_pools(snapshot, batch, pools)
        nudge_at = nudge_at or time.monotonic() + nudge_gap
        if lagging and time.monotonic() > nudge_at:
            for name in lagging:
                pausing.nudge(run, name)
            nudge_at, nudge_gap = None, nudge_gap * 2
        return missing + [f"pool {name}: {reasons[0]}" for name, reasons in lagging.items()]

    timeout = min(run.options.settle_timeout, max(run.options.timeout, _LEAST_SETTLE_SECONDS))
    return run.watcher.wait("the controller to render the change", unmet, timeout)


def _lagging_pools(snapshot: Snapshot, batch: Batch, names: Sequence[str]) -> dict[str, list[str]]:
    pools = [pool for pool in snapshot.pools.values() if pool.name in names]
    expected = [
        pool for pool in pools if pool.name not in batch.unrenderable or pool.target != batch.targets[pool.name]
    ]
    return {pool.name: reasons for pool in expected if (reasons := render_lag(snapshot, pool))}


def _close(run: Run, batch: Batch) -> None:
    batch.state = RunState.CLOSED
    run.save()

"""Runs one batch, new or resumed: its steps, its checks, and for config repairs the pause around them."""

from __future__ import annotations

import time
from collections.abc import Sequence

from .._model.errors import Refusal, UnstickError, WaitTimeout
from .._model.rendering import render_lag
from .._model.snapshot import Snapshot
from .._model.text import listing
from .._repairs.budget import rollout_reboots
from .._repairs.plan import after_repairs
from .._repairs.repair import CONFIG, Repair
from .._sources.api import ApiError
from . import pausing
from .journal import CLOSED, DONE, PASSED, PLANNED, Batch, Entry, RepairRecord
from .lease import LeaseLost
from .run import Held, Run, perform

_FIRST_NUDGE_SECONDS = 8


class LeftPaused(UnstickError):
    """The pools' targets may be half-way states, so they must not reach the nodes."""


def new_batch(repairs: Sequence[Repair], snapshot: Snapshot) -> Batch:
    batch = Batch([RepairRecord.of(repair) for repair in repairs])
    if repairs[0].stage == CONFIG:
        names = {name for repair in repairs for name in repair.pools}
        # A pool that a dead run left paused may already target a half-way state.
        pools = [pool for pool in snapshot.pools.values() if pool.name in names]
        batch.targets = {pool.name: pool.current if pool.paused_by_run else pool.target for pool in pools}
        result = after_repairs(snapshot, repairs)
        batch.unrenderable = [name for name in batch.targets if render_lag(result, result.pools[name])]
    return batch


def run_batch(run: Run, batch: Batch) -> None:
    """The batch is in the journal already. It stays open only where the next run has to finish it."""
    if batch.targets:
        _run_under_pause(run, batch)
        return
    try:
        for record in batch.records:
            _run_steps(run, record)
            for check in record.repair.checks:
                perform(check, Entry(check), run)
    except (Refusal, WaitTimeout, ApiError) as error:
        # Only an outage is worth resuming. After anything else, the next run plans afresh.
        if not _is_outage(error):
            _close(run, batch)
        raise
    _close(run, batch)


def _run_under_pause(run: Run, batch: Batch) -> None:
    try:
        rejection = _write_under_pause(run, batch)
        snapshot = _settle(run, batch) if any(record.touched for record in batch.records) else run.watcher.read()
        # The forecast asked for consent; what the controller really rendered has to fit it too.
        released = Repair("", "", CONFIG, "", reboots=rollout_reboots(snapshot, batch.targets))
        run.spend(released, snapshot)
        for name in batch.targets:
            pausing.unpause(run, name)
    except LeaseLost:
        raise
    except UnstickError as error:
        raise LeftPaused(_way_on(run, batch, error)) from error
    _close(run, batch)
    if rejection:
        raise rejection


def _write_under_pause(run: Run, batch: Batch) -> UnstickError | None:
    """Returns the reason for a repair that was turned down before its first write; those before it stand."""
    for position, record in enumerate(batch.records):
        try:
            for name in batch.targets if position == 0 else ():
                pausing.pause(run, name)
            _run_steps(run, record, paused=list(batch.targets))
        except (Refusal, ApiError) as error:
            if any(later.touched for later in batch.records[position:]) or _is_outage(error):
                raise
            del batch.records[position:]
            run.save()
            return error
    return None


def _run_steps(run: Run, record: RepairRecord, paused: list[str] | None = None) -> None:
    for entry in record.entries:
        if entry.state in (DONE, PASSED):
            continue
        fresh = entry.state == PLANNED
        pausing.confirm_paused(run, paused or [])
        try:
            perform(entry.step, entry, run)
        except (Refusal, ApiError) as error:
            # A single write that was turned down has not happened, whatever was noted for it.
            if fresh and entry.step.atomic and not _is_outage(error):
                entry.state, entry.notes = PLANNED, {}
            raise
        entry.state = DONE if entry.written else PASSED
        run.save()


def _settle(run: Run, batch: Batch) -> Snapshot:
    """Wait until the content is right: no sleep, name or condition can tell that the controller has caught up."""
    checks = [check for repair in batch.repairs for check in repair.checks]
    nudge_at, nudge_gap = None, _FIRST_NUDGE_SECONDS

    def unmet(snapshot: Snapshot) -> list[str]:
        nonlocal nudge_at, nudge_gap
        missing = [reason for check in checks for reason in check.unmet(snapshot)]
        lagging = _lagging_pools(snapshot, batch)
        nudge_at = nudge_at or time.monotonic() + nudge_gap
        if lagging and time.monotonic() > nudge_at:
            for name in lagging:
                pausing.nudge(run, name)
            nudge_at, nudge_gap = None, nudge_gap * 2
        return missing + [f"pool {name}: {reasons[0]}" for name, reasons in lagging.items()]

    return run.watcher.wait(
        "the controller to render the change", unmet, min(run.options.settle_timeout, run.options.timeout)
    )


def _lagging_pools(snapshot: Snapshot, batch: Batch) -> dict[str, list[str]]:
    pools = [pool for pool in snapshot.pools.values() if pool.name in batch.targets]
    expected = [
        pool for pool in pools if pool.name not in batch.unrenderable or pool.target != batch.targets[pool.name]
    ]
    return {pool.name: reasons for pool in expected if (reasons := render_lag(snapshot, pool))}


def _way_on(run: Run, batch: Batch, error: UnstickError) -> str:
    holds = error.holds if isinstance(error, Held) else ()
    consent = "".join(f" -e {hold.variable}={str(hold.values[0]).lower()}" for hold in holds if len(hold.values) == 1)
    return (
        f"{error}. Pools {listing(batch.targets, most=20)} may be left paused, so no node takes a half-way config. "
        f"Do not unpause them by hand. To go on, run this again{' with' + consent if consent else ''}; "
        f"to go back, run unstick.mco.undo with -e mco_run_id={run.journal.id}"
    )


def _is_outage(error: UnstickError) -> bool:
    """A write that met one may have landed all the same."""
    return isinstance(error, ApiError) and error.transient


def _close(run: Run, batch: Batch) -> None:
    batch.state = CLOSED
    run.save()

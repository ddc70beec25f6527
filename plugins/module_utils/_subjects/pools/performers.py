"""Lifts a pause, on a fresh read of what the controller has really rendered."""

from __future__ import annotations

from ..._base.errors import Conflict
from ..._engine.journal import StepEntry
from ..._engine.run import Held, Performers, Run
from ..._engine.writes import compare_and_swap, replace_values
from ..._kube.objects import Json
from ..._mco.generators.generation import frozen_by, generation_lag
from ..._mco.pools import Pool
from ..._mco.render.rendering import render_lag
from ..._mco.snapshot import Snapshot
from ..._planning.repair import PlanInput
from ..._planning.steps import with_value
from .repairs import PAUSED, VARIABLE, Unpause, unpausing


def _unpause(step: Unpause, entry: StepEntry, run: Run) -> None:
    def unsettled(snapshot: Snapshot) -> list[str]:
        pool = snapshot.pools.get(step.ref.name)
        if not pool or not pool.paused or pool.is_true("RenderDegraded") or frozen_by(snapshot, pool):
            return []
        return [*generation_lag(snapshot, pool), *render_lag(snapshot, pool)]

    snapshot = run.watcher.wait(f"the target of {step.ref} to settle", unsettled, run.options.settle_timeout)
    first = snapshot.pools.get(step.ref.name)
    if not first or not first.paused:
        return

    def attempt(current: Json | None) -> bool:
        pool = Pool(current or {})
        if not pool.paused:
            return False
        if (pool.uid, pool.target) != (judged.uid, judged.target):
            raise Conflict(f"{step.ref} got another target while it was judged, and stays paused")
        replace_values(run, step.ref, pool.raw, with_value(pool.raw, PAUSED, False), PAUSED)
        return True

    _admit(run, snapshot, first, entry)
    run.begin(entry)
    # The gate comes last, since a write of the journal can take long.
    snapshot = run.watcher.read()
    judged = snapshot.pools.get(step.ref.name, first)
    _admit(run, snapshot, judged, entry)
    if compare_and_swap(run, step.ref, attempt):
        run.wrote(step.ref, step.describe(), judged.uid)


def _admit(run: Run, snapshot: Snapshot, pool: Pool, entry: StepEntry) -> None:
    repair = unpausing(PlanInput(snapshot, run.judge(snapshot), run.judge), pool)
    # A run that was cut short had the pool's name.
    if holds := [hold for hold in repair.holds if not (entry.written and hold.variable == VARIABLE)]:
        raise Held(*holds)
    run.spend(repair.cost, snapshot)


PERFORMERS: Performers = {Unpause: _unpause}

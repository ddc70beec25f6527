"""What becomes of a batch's pauses when it stops early: lifted wherever that does no harm, or kept on purpose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .._base.errors import Refusal, UnstickError, WaitTimeout
from .._kube.api import ApiError
from .._kube.kinds import POD
from .._mco.runs import marked_pools
from .._mco.snapshot import Snapshot
from .._planning.budget import rollout_cost, rollout_reboots
from .._planning.gate import caught_up
from .._planning.steps import Step
from .._planning.stopping import Progress, harm_of_unpausing
from .._sources.runs import RunState
from . import pausing
from .journal import Batch
from .run import Held, Run, Waiting


def is_outage(error: UnstickError) -> bool:
    """Whether the API could not be used.

    A write that met one may have landed all the same. A token that has expired is one, until the next run.
    """
    return isinstance(error, ApiError) and (error.transient or error.status == 401)


@contextmanager
def unpausing_on_failure(run: Run, batch: Batch) -> Iterator[None]:
    """Lets the error pass. A hold has judged the pools already, and in an outage nothing can be written."""
    try:
        yield
    except (Refusal, WaitTimeout, ApiError) as error:
        if not isinstance(error, Held) and not is_outage(error):
            _give_up(run, batch)
        raise


@contextmanager
def marking_waits(run: Run) -> Iterator[None]:
    """Notes on the pools why they stay paused, so that nobody takes a run that waits for one that was killed."""
    try:
        yield
    except Waiting as waiting:
        run.save()
        for pool in marked_pools(run.watcher.read()).get(run.journal.id, ()):
            pausing.pause(run, pool.name, waiting.reason)
        run.show(str(waiting))
        raise


def _give_up(run: Run, batch: Batch) -> None:
    """The batch is closed, unless a pool stays paused or its change is only partly written."""
    written = [entry.step for record in batch.records for entry in record.entries if entry.written]
    progress = Progress(bool(batch.takes_over) or any(map(_changes_inputs, written)), batch.remaining)
    harms = {}
    try:
        for name, earlier in batch.targets.items():
            if harm := _unpause(run, run.watcher.read(), name, earlier, progress):
                harms[name] = harm
        run.kept_paused = harms
        partly = progress.changed_inputs and any(_changes_inputs(step) for left in progress.left for step in left.steps)
        if not harms and not partly:
            batch.state = RunState.CLOSED
            run.save()
    except ApiError as error:
        # The first error is the one to report, and the next run takes the batch up.
        run.show(f"the pauses could not be lifted: {error}")


def _changes_inputs(step: Step) -> bool:
    """A restart of the controller changes nothing that it reads."""
    return any(ref.kind != POD.name for ref in step.touches())


def _unpause(run: Run, snapshot: Snapshot, name: str, earlier: str, progress: Progress) -> str:
    """Returns why the pool stays paused."""
    pool = snapshot.pools.get(name)
    if pool is None:
        return ""
    if pool.paused_by_run and (harm := harm_of_unpausing(snapshot, run.judge, pool, earlier, progress)):
        return harm
    try:
        if pool.paused_by_run:
            result = caught_up(snapshot) if progress.changed_inputs else snapshot
            run.spend(rollout_cost(result, rollout_reboots(result, {name: earlier})), snapshot)
        pausing.unpause(run, name, pool.target)
    except (Refusal, ApiError) as error:
        if is_outage(error):
            raise
        return str(error) if pool.paused_by_run else ""
    return ""

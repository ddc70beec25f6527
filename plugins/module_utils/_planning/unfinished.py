"""Plans what is left of a run that was cut short. It comes first in every plan, as it does in the real run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._diagnosis.findings import RUN_IN_PROGRESS, RUN_UNFINISHED
from .._mco.runs import marked_pools, runs_in_order
from .._mco.snapshot import Snapshot
from .kit import Describer
from .repair import Repair, Resumption, Stage

ROLE = "finish_run"


class UnfinishedRun(NamedTuple):
    """What a journal says is still to do."""

    id: str
    # The repairs of its open batch with the steps that are left. One that wrote nothing yet is planned afresh.
    repairs: Sequence[Repair] = ()
    # The pools that it pauses, each with its target from before the first write.
    targets: Mapping[str, str] = {}


def finishing(snapshot: Snapshot, run: UnfinishedRun, describers: Sequence[Describer]) -> Repair:
    """The repair that finishes this run."""
    left = run.repairs
    steps = tuple(step for repair in left for step in repair.steps)
    stage = left[0].stage if left else Stage.CONFIG
    what = [repair.summary for repair in left] or ["restore its pauses" if run.targets else "close its record"]
    repair = Repair(
        ROLE,
        run.id,
        stage,
        f"finish run {run.id}: {'; '.join(what)}",
        findings=(_finding_of(snapshot, run.id), *(name for repair in left for name in repair.findings)),
        steps=steps,
        checks=tuple(check for repair in left for check in repair.checks),
        pools=tuple(run.targets) or tuple(name for repair in left for name in repair.pools),
        nodes=tuple(name for repair in left for name in repair.nodes),
        reboots=() if stage == Stage.CONFIG or not steps else tuple(name for repair in left for name in repair.reboots),
        resumes=Resumption(earlier_targets(snapshot, run.targets, bool(steps)), asks_itself=stage == Stage.NODE),
    )
    if stage == Stage.NODE and steps:
        return replace(repair, notes=("it has begun, so it passes its guards and consent again before each write",))
    for describe in describers if stage == Stage.CONFIG and left else ():
        repair = describe(snapshot, repair)
    return repair


def finishing_unread(snapshot: Snapshot, run_id: str) -> Repair:
    """The same for a run whose journal cannot be read. At worst it updates every node of its pools."""
    pools = marked_pools(snapshot).get(run_id, [])
    return Repair(
        ROLE,
        run_id,
        Stage.CONFIG,
        f"finish run {run_id}",
        findings=(_finding_of(snapshot, run_id),),
        pools=tuple(pool.name for pool in pools),
        reboots=tuple(node.name for pool in pools for node in snapshot.nodes_of(pool)),
        notes=("its journal was not read, so its reboots are an upper bound; remediate --check shows its steps",),
        details={"journal_read": False},
        resumes=Resumption({}, unread=True),
    )


def _finding_of(snapshot: Snapshot, run_id: str) -> str:
    return f"{RUN_IN_PROGRESS if run_id in runs_in_order(snapshot) else RUN_UNFINISHED}:{run_id}"


def earlier_targets(snapshot: Snapshot, recorded: Mapping[str, str], writes_left: bool) -> dict[str, str]:
    """The targets against which a resumed batch counts reboots. An empty one makes every update count."""
    targets = {}
    for name, earlier in recorded.items():
        pool = snapshot.pools.get(name)
        # With nothing left to write, a pool that is no longer under our pause is not ours to release.
        if pool and (writes_left or pool.paused_by_run):
            slipped = earlier != pool.target and any(node.desired == pool.target for node in snapshot.nodes_of(pool))
            targets[name] = "" if slipped else earlier
    return targets

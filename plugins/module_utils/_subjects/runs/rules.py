"""Runs of this collection that are unfinished: killed, at work or waiting."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import RUN_IN_PROGRESS, RUN_UNFINISHED, Finding, Severity
from ..._diagnosis.rule import Rule, Skipped
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.daemon.progress import newest, older_than
from ..._mco.pools import PAUSED_BY, PAUSED_FOR, PausedFor, Pool
from ..._mco.runs import marked_pools, runs_in_order, runs_to_finish
from ..._mco.snapshot import Snapshot

ROLLOUT_STOPPED = "rollout_stopped"
_IF_GONE = f" If undo lists no such unfinished run, remove the annotation {PAUSED_BY} from the pools."
# A day more than the time between weekly maintenance windows.
_LONGEST_WAIT_SECONDS = 8 * 86400
# A playbook that is killed in the user's gate leaves this mark too.
_LONGEST_GATE_SECONDS = 2 * 3600
_DOING = {
    PausedFor.ROLLOUT: "is at work",
    PausedFor.GATE: "waits for the gate of its canary",
    PausedFor.APPROVAL: "waits for approval after its canaries",
    PausedFor.WINDOW: "waits for the next window",
    PausedFor.REPAIR_WINDOW: "waits for the next window",
    PausedFor.OBSTACLE: "has stopped at an obstacle",
    PausedFor.FAILURE: "has stopped after a failure, with its change still applied",
}


def run_unfinished(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    marked = marked_pools(snapshot)
    if not marked and kinds.SECRET.name in snapshot.gaps:
        raise Skipped(snapshot.gaps[kinds.SECRET.name])
    for run_id in (name for name in runs_to_finish(snapshot) if name not in runs_in_order(snapshot)):
        pools = marked.get(run_id, [])
        playbook = "rollout" if any(PAUSED_FOR in pool.annotations for pool in pools) else "remediate"
        unpaused = [pool.name for pool in pools if not pool.paused]
        yield Finding(
            RUN_UNFINISHED,
            run_id,
            Severity.WARNING,
            _objects(run_id, pools),
            f"run {run_id} of this collection is unfinished"
            + (f", and someone has unpaused {listing(unpaused)} under it" if unpaused else ""),
            f"If it is no longer at work, run {playbook} to finish it, {_or_undo(run_id)}"
            + (_IF_GONE if snapshot.open_runs is None else ""),
            evidence=tuple(f"pool {pool.name} has the annotation {PAUSED_BY}" for pool in pools[:3]),
            impact="nodes may be taking a half-made config, which can lack settings"
            if unpaused
            else "the objects that it was changing may be in a half-way state",
            do_not="unpause its pools by hand: their targets may be half-made configs" if pools else "",
            pools=tuple(pool.name for pool in pools),
        )


def run_in_progress(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    return (finding for finding in _runs_in_order(snapshot) if finding.rule == RUN_IN_PROGRESS)


def rollout_stopped(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    return (finding for finding in _runs_in_order(snapshot) if finding.rule == ROLLOUT_STOPPED)


def _runs_in_order(snapshot: Snapshot) -> Iterator[Finding]:
    for run_id, reason in runs_in_order(snapshot).items():
        pools = marked_pools(snapshot)[run_id]
        writes = filter(None, (pool.last_write("metadata", "annotations", PAUSED_FOR) for pool in pools))
        since, stopped = newest(write.at for write in writes), reason in (PausedFor.OBSTACLE, PausedFor.FAILURE)
        forgotten = older_than(
            snapshot, since, _LONGEST_GATE_SECONDS if reason is PausedFor.GATE else _LONGEST_WAIT_SECONDS
        )
        playbook = "remediate" if reason is PausedFor.REPAIR_WINDOW else "rollout"
        advice = f"Run {playbook} to go on, {_or_undo(run_id)}"
        yield Finding(
            ROLLOUT_STOPPED if stopped else RUN_IN_PROGRESS,
            run_id,
            Severity.WARNING if stopped or forgotten else Severity.INFO,
            _objects(run_id, pools),
            f"run {run_id} of {playbook} {_DOING[reason]}, and keeps {listing(pool.name for pool in pools)} paused",
            "Let it finish." if reason is PausedFor.ROLLOUT else advice,
            evidence=(f"pool {pools[0].name} has the annotation {PAUSED_FOR}={reason}",),
            impact="the nodes of those pools take no other change and no upgrade meanwhile",
            do_not="unpause its pools by hand: all their nodes would then get the change",
            pools=tuple(pool.name for pool in pools),
            since=since,
        )


def _objects(run_id: str, pools: Sequence[Pool]) -> tuple[Ref, ...]:
    return Ref(kinds.SECRET.name, f"unstick-mco-{run_id}", kinds.MCO_NAMESPACE), *(pool.ref for pool in pools)


def _or_undo(run_id: str) -> str:
    return f"or undo with -e {shlex.quote(f'mco_run_id={run_id}')} to revert it."


RULES = (
    Rule(RUN_UNFINISHED, run_unfinished),
    Rule(RUN_IN_PROGRESS, run_in_progress),
    Rule(ROLLOUT_STOPPED, rollout_stopped),
)

"""Runs of this collection that are unfinished."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import RUN_UNFINISHED, Finding, Severity
from ..._diagnosis.rule import Rule, Skipped
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.pools import PAUSED_BY
from ..._mco.scope import marked_pools
from ..._mco.snapshot import Snapshot

_IF_GONE = f" If undo lists no such unfinished run, remove the annotation {PAUSED_BY} from the pools."


def run_unfinished(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    marked = marked_pools(snapshot)
    if not marked and kinds.SECRET.name in snapshot.gaps:
        raise Skipped(snapshot.gaps[kinds.SECRET.name])
    for run_id in sorted(marked) if snapshot.open_runs is None else snapshot.open_runs:
        pools = marked.get(run_id, [])
        unpaused = [pool.name for pool in pools if not pool.paused]
        yield Finding(
            RUN_UNFINISHED,
            run_id,
            Severity.WARNING,
            (Ref(kinds.SECRET.name, f"unstick-mco-{run_id}", kinds.MCO_NAMESPACE), *(pool.ref for pool in pools)),
            f"run {run_id} of this collection is unfinished"
            + (f", and someone has unpaused {listing(unpaused)} under it" if unpaused else ""),
            "If it is no longer at work, run remediate to finish it, or undo with "
            f"-e {shlex.quote(f'mco_run_id={run_id}')} to revert it."
            + (_IF_GONE if snapshot.open_runs is None else ""),
            evidence=tuple(f"pool {pool.name} has the annotation {PAUSED_BY}" for pool in pools[:3]),
            impact="nodes may be taking a half-made config, which can lack settings"
            if unpaused
            else "the objects that it was changing may be in a half-way state",
            do_not="unpause its pools by hand: their targets may be half-made configs" if pools else "",
            pools=tuple(pool.name for pool in pools),
        )


RULES = (Rule(RUN_UNFINISHED, run_unfinished),)

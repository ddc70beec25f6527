"""What to tell the operator of a run that stops with its batch unfinished."""

from __future__ import annotations

from collections.abc import Mapping

from .._base.text import listing
from .._planning.repair import HoldCode
from .journal import Batch, Journal
from .run import Held


def recovery_hint(journal: Journal, error: Exception, kept_paused: Mapping[str, str] | None = None) -> str:
    """Sentences to follow the error's own. `kept_paused` is the run's verdict on its pauses, where it came to one."""
    batch = journal.open_batch
    if batch is None:
        return "" if kept_paused is None else ". The run has left no pool paused"
    holds = error.holds if isinstance(error, Held) else ()
    back = f"; to go back, run unstick.mco.undo with -e mco_run_id={journal.id}"
    consent = "".join(f" -e {hold.variable}={_typed(hold.values[0])}" for hold in holds if len(hold.values) == 1)
    way = f"run this again{' with' + consent if consent else ''}"
    harm = "their nodes may update without consent" if consent else "their nodes may get a half-way config"
    if barred := [hold.pool for hold in holds if hold.code is HoldCode.BAD_TARGET and hold.pool in batch.targets]:
        harm = f"the nodes of {listing(dict.fromkeys(barred), most=20)} get that config"
        way = f"take back the change that is at fault, and {way}"
    return (
        f". Run {journal.id} is unfinished{_pauses(batch, harm, kept_paused)}. "
        f"To go on, {way}{'' if batch.takes_over else back}. If that cannot work, see docs/journal.md"
    )


def _pauses(batch: Batch, likely_harm: str, kept_paused: Mapping[str, str] | None) -> str:
    if kept_paused is None:
        pools = listing(batch.targets, most=20)
        return f" and may have left {pools} paused: do not unpause by hand, or {likely_harm}" if pools else ""
    if not kept_paused:
        return ", but has left no pool paused"
    by_harm: dict[str, list[str]] = {}
    for pool, harm in kept_paused.items():
        by_harm.setdefault(harm, []).append(pool)
    harms = "".join(f". If {' or '.join(pools)} is unpaused: {harm}" for harm, pools in by_harm.items())
    return f" and has left {listing(kept_paused, most=20)} paused: do not unpause by hand{harms}"


def _typed(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else str(value).lower()

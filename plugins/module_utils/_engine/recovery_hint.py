"""What to tell the operator of a run that stops with its batch unfinished."""

from __future__ import annotations

from .._base.text import listing
from .._planning.repair import HoldCode
from .journal import Journal
from .run import Held


def recovery_hint(journal: Journal, error: Exception) -> str:
    """Sentences to follow the error's own; none where no batch is open."""
    batch = journal.open_batch
    if batch is None:
        return ""
    holds = error.holds if isinstance(error, Held) else ()
    paused = f" and may have left {listing(batch.targets, most=20)} paused: do not unpause by hand"
    back = f"; to go back, run unstick.mco.undo with -e mco_run_id={journal.id}"
    consent = "".join(f" -e {hold.variable}={_typed(hold.values[0])}" for hold in holds if len(hold.values) == 1)
    way = f"run this again{' with' + consent if consent else ''}"
    if barred := [hold.pool for hold in holds if hold.code is HoldCode.BAD_TARGET and hold.pool in batch.targets]:
        paused += f", or the nodes of {listing(dict.fromkeys(barred), most=20)} get that config"
        way = f"take back the change that is at fault, and {way}"
    return (
        f". Run {journal.id} is unfinished{paused if batch.targets else ''}. "
        f"To go on, {way}{'' if batch.takes_over else back}. If that cannot work, see docs/journal.md"
    )


def _typed(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else str(value).lower()

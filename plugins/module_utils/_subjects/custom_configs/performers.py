"""Saves what the controller has complained about, before its pod is deleted."""

from __future__ import annotations

from .._model.leftovers import complaints
from .._model.redaction import scrub_text
from .._model.snapshot import CONTROLLER
from .._repairs.rewrites import KeepLog
from .journal import Entry
from .run import Run, perform

_KEPT_LINES = 20


@perform.register(KeepLog)
def _keep_log(step: KeepLog, entry: Entry, run: Run) -> None:
    lines = [scrub_text(line) for line in complaints(run.api.log_tail(step.ref.path, CONTROLLER))[-_KEPT_LINES:]]
    run.begin(entry, log=lines)
    for line in lines:
        run.show(f"controller log: {line}")

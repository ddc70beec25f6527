"""Saves what the controller has complained about, before its pod is deleted."""

from __future__ import annotations

from ..._base.redaction import scrub_text
from ..._engine.journal import StepEntry
from ..._engine.run import Performers, Run
from ..._mco.generators.stale_configs import controller_errors
from ..._mco.snapshot import CONTROLLER
from .rewrite_repairs import KeepLog

_KEPT_LINES = 20


def _keep_log(step: KeepLog, entry: StepEntry, run: Run) -> None:
    lines = [scrub_text(line) for line in controller_errors(run.api.log_tail(step.ref.path, CONTROLLER))[-_KEPT_LINES:]]
    run.begin(entry, log=lines)
    for line in lines:
        run.show(f"controller log: {line}")


PERFORMERS: Performers = {KeepLog: _keep_log}

"""Writes the annotation in which `oc apply` keeps what it last applied."""

from __future__ import annotations

from ...._engine.journal import StepEntry
from ...._engine.run import Performers, Run
from ...._engine.writes import compare_and_swap, replace_values
from ...._kube.objects import Json, dig
from ...._planning.steps import with_value
from ..steps import RECORD, RecordApplied


def _record_applied(step: RecordApplied, entry: StepEntry, run: Run) -> None:
    def attempt(current: Json | None) -> bool:
        # Someone's later apply has left the better record.
        if current is None or dig(current, *RECORD) != step.before:
            return False
        run.begin(entry)
        replace_values(run, step.ref, current, with_value(current, RECORD, step.after), RECORD)
        return True

    if compare_and_swap(run, step.ref, attempt):
        run.wrote(step.ref, step.describe())


PERFORMERS: Performers = {RecordApplied: _record_applied}

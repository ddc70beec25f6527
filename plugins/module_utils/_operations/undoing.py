"""The operation that lists the recorded runs, and reverts one."""

from __future__ import annotations

import re

from .._base.errors import InputError, Refusal
from .._engine.journal import Journal
from .._engine.journal_store import JournalStore
from .._engine.undoing import UndoEngine, record_of
from .._kube.api import Api
from .._kube.objects import Json
from .._planning.repair import HoldCode
from .._planning.undo import not_undone
from .._sources.runs import RunState
from .._subjects.catalogue import performers, repair_kit
from .arguments import HOST_ACCESS, REPAIRING
from .operation import Call, Operation
from .reading import judge_of
from .repairing import outcome_of, result_of

_RUN_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,62}")


def _undo(call: Call) -> Json:
    if call.params["source"]:
        raise Refusal("a dump has no recorded runs: unset mco_source")
    run_id, judge, kit = (call.params["run_id"] or "").strip(), judge_of(call.params), repair_kit()
    if run_id and not _RUN_ID.fullmatch(run_id):
        raise InputError("mco_run_id is not the id of a run; undo without it lists the runs")
    with Api(call.params) as api:
        if not run_id:
            return {"runs": _runs(JournalStore(api, kit.step_types)), "server": api.server}
        engine = UndoEngine(api, judge, kit, performers(), run_id, call.show)
        outcome = outcome_of(engine, call.check_mode)
    holds = [hold for repair in outcome.plan.repairs for hold in repair.holds]
    refusals = [hold.reason for hold in holds if hold.code is HoldCode.CHANGED_SINCE]
    outcome.error = outcome.error or "; ".join(refusals)
    return {**result_of(call, outcome, ()), "not_undone": not_undone(kit, record_of(engine.undone), outcome.snapshot)}


def _runs(store: JournalStore) -> list[Json]:
    """Lists the recorded runs. Oldest first. One that cannot be read does not hide the others."""
    runs = []
    for run_id in store.run_ids():
        try:
            runs.append(_row(store.load(run_id)))
        except InputError as error:
            runs.append({**_row(Journal(run_id, "")), "state": "unreadable", "repairs": [str(error)]})
    for run in runs:
        run["undone_by"] = [other["id"] for other in runs if other["undoes"] == run["id"]]
    return runs


def _row(journal: Journal) -> Json:
    return {
        "id": journal.id,
        "started": journal.started,
        "state": "unfinished" if journal.state == RunState.OPEN else "finished",
        "repairs": [repair.summary for batch in journal.batches for repair in batch.repairs],
        "undoes": journal.undoes,
    }


UNDO = Operation(
    {**REPAIRING, **HOST_ACCESS, "run_id": {"type": "str"}, "undo_unsafe": {"type": "bool", "default": False}}, _undo
)

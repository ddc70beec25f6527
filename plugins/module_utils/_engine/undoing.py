"""The engine, given one recorded run to revert."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Callable

from .._base.errors import Refusal
from .._diagnosis.diagnose import Judge
from .._kube.api import Api
from .._planning.kit import RepairKit
from .._planning.repair import PlanInput, Repair
from .._planning.run_record import RecordedStep, RunRecord
from .._planning.steps import Check
from .._planning.undo import plan_undo
from .._sources.runs import RunState
from .engine import Engine
from .journal import Journal, StepState
from .journal_store import JournalStore
from .run import Performers, Run


def record_of(journal: Journal) -> RunRecord:
    recorded = [
        RecordedStep(record.repair, entry.step, entry.notes, entry.state != StepState.BEGUN)
        for batch in journal.batches
        for record in batch.records
        for entry in record.entries
        if entry.written or (entry.state == StepState.PASSED and isinstance(entry.step, Check))
    ]
    pools = tuple(journal.open_batch.targets) if journal.open_batch else ()
    return RunRecord(journal.id, recorded, frozenset(journal.critical), journal.state == RunState.OPEN, pools)


class UndoEngine(Engine):
    def __init__(
        self, api: Api, judge: Judge, kit: RepairKit, performers: Performers, run_id: str, show: Callable[[str], None]
    ) -> None:
        self.undoes = run_id
        self.undone = JournalStore(api, kit.step_types).load(run_id)
        if self.undone.open_batch and self.undone.open_batch.takes_over:
            raise Refusal(
                f"run {run_id} was reverting a half-way state, which must not come back: "
                f"finish it by running undo with mco_run_id={self.undone.undoes}"
            )
        super().__init__(api, judge, kit.with_planners([self._plan, self._plan_aftercare]), performers, show)

    def _plan(self, given: PlanInput) -> Iterable[Repair]:
        return plan_undo(self.kit, record_of(self.undone), given)

    def _plan_aftercare(self, given: PlanInput) -> Iterable[Repair]:
        return (repair for plan in self.kit.aftercare for repair in plan(record_of(self.undone), given))

    def _run_to_give_up(self) -> Journal | None:
        return self.undone if self.undone.state == RunState.OPEN else None

    def _give_up(self, run: Run, journal: Journal) -> None:
        super()._give_up(run, journal)
        self.undone = journal

    def _read_again(self) -> None:
        """Reads the cluster and the run's journal anew. The run may have gone on until it gave up the Lease."""
        self.undone = self.store.load(self.undoes)
        super()._read_again()

    def _unfinished(self) -> Journal | None:
        """The run to revert is given up rather than finished. An undo of it that was cut short goes on."""
        journal = super()._unfinished()
        if journal is None or journal.id == self.undoes:
            return None
        if journal.undoes != self.undoes:
            raise Refusal(f"run {journal.id} is unfinished: finish it by running it again, or undo that run first")
        return journal

"""The engine, given a change to roll out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Callable

from ...._base.errors import InputError, Refusal
from ...._base.text import listing
from ...._diagnosis.diagnose import Judge
from ...._engine.engine import Engine, Outcome
from ...._engine.journal import Journal, StepEntry
from ...._engine.run import Performers
from ...._kube.api import Api
from ...._kube.objects import Ref, dig_text
from ...._mco.pools import PausedFor
from ...._mco.render.manifests import LAST_APPLIED, Manifest
from ...._mco.runs import runs_in_order
from ...._mco.snapshot import Snapshot
from ...._planning.budget import RebootBudget
from ...._planning.kit import RepairKit
from ...._planning.plan import after_repairs
from ...._planning.repair import Hold, Repair
from ...._planning.timetable import NodeTime, Timetable
from ...._sources.live import with_obstacles
from ..planning import left_to_rollout, plan_rollout, upgrade_holds, with_order
from ..steps import Progress, RollOut
from ..troubles import is_failing
from ..writing import Change, steps_of, yet_to_apply


def rollout_entry(journal: Journal | None) -> tuple[RollOut, StepEntry] | None:
    """The step that moves the nodes, if the journal is that of a rollout."""
    records = (record for batch in (journal.batches if journal else ()) for record in batch.records)
    entries = (entry for record in records for entry in record.entries)
    return next(((entry.step, entry) for entry in entries if isinstance(entry.step, RollOut)), None)


class RolloutEngine(Engine):
    """With no manifests it only goes on with the rollout that is unfinished."""

    def __init__(
        self,
        api: Api,
        judge: Judge,
        kit: RepairKit,
        performers: Performers,
        manifests: Sequence[Manifest],
        show: Callable[[str], None],
    ) -> None:
        self.change = Change(manifests, {})
        describers = [describe for describe in kit.describers if describe is not left_to_rollout]
        super().__init__(api, judge, replace(kit, planners=[], describers=describers), performers, show)

    def _takes_up(self, run_id: str) -> bool:
        return True

    @cached_property
    def earlier_times(self) -> list[NodeTime]:
        return self.store.measured_times()

    def taking_back(self) -> str:
        """The id of the rollout that an unfinished run was taking back, or ""."""
        journal = super()._unfinished()
        return journal.undoes if journal and journal.undoes and rollout_entry(self.store.load(journal.undoes)) else ""

    def has_steps(self) -> bool:
        """Whether the cluster lacks a part of the change."""
        snapshot = self.outcome.snapshot
        return bool(steps_of(snapshot, yet_to_apply(snapshot, self.change), self.change))

    def _unfinished(self) -> Journal | None:
        journal = super()._unfinished()
        found = rollout_entry(journal)
        if journal and not found and any(batch.records for batch in journal.batches):
            raise Refusal(f"run {journal.id} is unfinished: finish it with remediate first. Nothing was written")
        written = journal is not None and any(batch.touched for batch in journal.batches)
        if journal and not written and not self.change.manifests:
            raise InputError(f"run {journal.id} ended before it applied anything: give its manifests again")
        if journal and found and written and self.change.manifests and found[0].change != self.change.digest:
            raise Refusal(
                f"run {journal.id} is rolling out another change ({listing(found[0].objects)}). Finish it by running "
                f"rollout with no manifests, or revert it by undo with -e mco_run_id={journal.id}. Nothing was written"
            )
        if not journal and not self.change.manifests:
            raise InputError("name the change in mco_manifests or mco_deletions: no rollout waits in this cluster")
        return journal

    def _planned(self, snapshot: Snapshot, budget: RebootBudget | None, unfinished: Journal | None) -> Outcome:
        """The change is planned afresh only until a run has begun to write it."""
        batch = unfinished.open_batch if unfinished else None
        begun = bool(batch and batch.touched) or any(step.paces_nodes for done in self._done for step in done.steps)
        snapshot = with_obstacles(self.watcher.api, snapshot)
        if not begun:
            self.change = self.change._replace(records=self._records(snapshot))
        self.kit = self.kit.with_planners([] if begun else [partial(plan_rollout, self.change, self.earlier_times)])
        outcome = super()._planned(snapshot, budget, unfinished)
        finishing, found = outcome.plan.finishing, rollout_entry(unfinished)
        if unfinished and found and finishing and found[0] in finishing.steps:
            rest = self._described(snapshot, finishing, *found, unfinished)
            outcome.plan = replace(outcome.plan, repairs=(rest,))
        return outcome

    def _described(self, snapshot: Snapshot, rest: Repair, step: RollOut, entry: StepEntry, journal: Journal) -> Repair:
        progress = Progress.of(entry.notes)
        timetable = Timetable(self.options, journal.node_times or self.earlier_times)
        rest = with_order(after_repairs(snapshot, [rest]), rest, progress, timetable)
        untried = rest.details["canaries"] or set(progress.canaries) - set(progress.passed)
        ungated = step.gated and untried and not self.options.has_gate
        gate = (Hold("its canaries have yet to pass the gate", "mco_canary_gate"),) if ungated else ()
        failed_gate = progress.at_gate and self.options.gate_failed
        if self.options.allow_repairs and (failed_gate or is_failing(snapshot, self.judge(snapshot), step, progress)):
            # Nothing that stands in the way forward may keep the failure from being heard.
            return replace(rest, holds=gate)
        return replace(rest, holds=(*rest.holds, *gate, *upgrade_holds(snapshot)))

    def _records(self, snapshot: Snapshot) -> dict[Ref, str]:
        """A snapshot leaves them out, as they repeat file bodies."""
        refs = {item.ref for item in self.change.manifests if item.watched and item.ref in snapshot.objects}
        found = {ref: dig_text(self.watcher.api.get(ref.path), "metadata", "annotations", LAST_APPLIED) for ref in refs}
        return {ref: record for ref, record in found.items() if record}

    def _goes_on_waiting(self, unfinished: Journal) -> bool:
        reason = runs_in_order(self.watcher.as_others_see(self.outcome.snapshot)).get(unfinished.id)
        return (reason is PausedFor.APPROVAL and self.options.canary_only) or super()._goes_on_waiting(unfinished)

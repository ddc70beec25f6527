"""What subjects contribute to planning. The planner and the engine get it from the catalogue, and know no subject."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Callable, NamedTuple

from .._base.options import Options
from .._mco.snapshot import Snapshot
from .repair import Hold, PlanInput, Planner, Repair
from .run_record import RecordedStep, RunRecord
from .steps import Create, Delete, Patch, Step

# The holds for a repair, given the cluster that it would leave.
Guard = Callable[[Repair, Snapshot], Iterable[Hold]]
# Sees the cluster before and after a whole draft of a plan. With a guard as its answer, the plan is drafted again.
Review = Callable[[Snapshot, Snapshot, Options], "Guard | None"]
# Adds to a repair that no planner of the subject made, such as the rest of a run, what it changes for the subject.
Describer = Callable[[Snapshot, Repair], Repair]
# The holds for the steps with which `undo` would revert a repair.
UndoGuard = Callable[[PlanInput, Sequence[Step]], Iterable[Hold]]
# The repairs that `undo` makes after it has reverted a run's writes.
Aftercare = Callable[[RunRecord, PlanInput], Iterable[Repair]]


class Reverter(NamedTuple):
    """Reverts some steps of a run together, where inverting them one by one would not lead back."""

    # Tells its repair from the others of the undo.
    key: str
    claims: Callable[[RecordedStep], bool]
    # Fills in a blank repair.
    plan: Callable[[PlanInput, Repair, Sequence[RecordedStep]], Repair]


@dataclass(frozen=True)
class RepairKit:
    # Those of causes come before those of their symptoms.
    planners: Sequence[Planner] = ()
    # Every kind of step and check that its repairs can leave in a journal.
    steps: Sequence[type[Step]] = ()
    reviews: Sequence[Review] = ()
    describers: Sequence[Describer] = ()
    reverters: Sequence[Reverter] = ()
    undo_guards: Sequence[UndoGuard] = ()
    aftercare: Sequence[Aftercare] = ()

    @classmethod
    def joined(cls, kits: Sequence[RepairKit]) -> RepairKit:
        return cls(*(tuple(part for kit in kits for part in getattr(kit, item.name)) for item in fields(cls)))

    def with_planners(self, planners: Sequence[Planner]) -> RepairKit:
        return replace(self, planners=planners)

    @property
    def step_types(self) -> dict[str, type[Step]]:
        """Every kind of step, by the name under which journals hold it."""
        kinds: list[type[Step]] = [Patch, Create, Delete, *self.steps]
        return {kind.op: kind for kind in kinds}

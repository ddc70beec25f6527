"""What a run set out to do, how far it came, and the old values."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .._base.enums import TextEnum
from .._kube.objects import Json
from .._planning.repair import Repair
from .._planning.steps import Step
from .._planning.timetable import NodeTime
from .._planning.unfinished import UnfinishedRun
from .._sources.runs import RunState


class StepState(TextEnum):
    """How far a step has come."""

    PLANNED = "planned"
    # Its write may or may not have landed.
    BEGUN = "begun"
    DONE = "done"
    # It is done, and needed no write.
    PASSED = "passed"


@dataclass
class StepEntry:
    step: Step
    state: StepState = StepState.PLANNED
    # Old values and whatever else the step needs to be resumed or undone.
    notes: Json = field(default_factory=dict)

    @property
    def written(self) -> bool:
        """Whether the step wrote, or may have."""
        return self.state in (StepState.BEGUN, StepState.DONE)


@dataclass
class RepairRecord:
    repair: Repair
    entries: list[StepEntry]

    @classmethod
    def of(cls, repair: Repair) -> RepairRecord:
        return cls(repair, [StepEntry(step) for step in repair.steps])

    @property
    def touched(self) -> bool:
        return any(entry.written for entry in self.entries)


@dataclass
class Batch:
    """Repairs that run together: all config repairs under one pause, or one other repair."""

    records: list[RepairRecord]
    # The pools to pause, each with its target from before the first write.
    targets: dict[str, str] = field(default_factory=dict)
    # Pools that cannot render for a reason that these repairs do not remove.
    unrenderable: list[str] = field(default_factory=list)
    state: RunState = RunState.OPEN
    # The id of the unfinished run that it gives up, and whose pauses it inherits.
    takes_over: str = ""

    @property
    def repairs(self) -> list[Repair]:
        return [record.repair for record in self.records]

    @property
    def touched(self) -> bool:
        """Whether the cluster may be in a half-way state on its account."""
        return bool(self.takes_over) or any(record.touched for record in self.records)

    @property
    def remaining(self) -> list[Repair]:
        """Its repairs, with the steps that are left to run."""
        left = (StepState.PLANNED, StepState.BEGUN)
        return [
            replace(record.repair, steps=tuple(entry.step for entry in record.entries if entry.state in left))
            for record in self.records
        ]

    @property
    def paces_nodes(self) -> bool:
        """Whether one of its steps hands the change to the nodes, so that no other may."""
        return any(step.paces_nodes for repair in self.remaining for step in repair.steps)

    @property
    def pending(self) -> bool:
        return any(repair.steps for repair in self.remaining)


@dataclass
class Journal:
    id: str
    started: str
    cluster_id: str = ""
    # The digest of the plan that the run began with, and the fingerprints of that plan's repairs.
    digest: str = ""
    approved: list[str] = field(default_factory=list)
    state: RunState = RunState.OPEN
    # The id of the run that this one reverts.
    undoes: str = ""
    batches: list[Batch] = field(default_factory=list)
    # The ids of the findings that were critical when it began.
    critical: list[str] = field(default_factory=list)
    # The ids of the findings that will clear unaided. Once their cause is gone, nothing else tells them from others.
    clearing: list[str] = field(default_factory=list)
    # The updates of nodes that it watched from start to end.
    node_times: list[NodeTime] = field(default_factory=list)

    @property
    def open_batch(self) -> Batch | None:
        return next((batch for batch in self.batches if batch.state == RunState.OPEN), None)

    def remainder(self) -> UnfinishedRun:
        """What is left to do. A batch that has written nothing leaves only its pauses."""
        batch = self.open_batch
        if batch is None:
            return UnfinishedRun(self.id)
        return UnfinishedRun(self.id, batch.remaining if batch.touched else (), batch.targets)

    def close(self) -> None:
        self.state = RunState.CLOSED
        for batch in self.batches:
            batch.state = RunState.CLOSED

"""What a step has at hand while it runs: the cluster, the journal, and the reboot budget."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Callable

from .._base.errors import Refusal, UnstickError
from .._base.options import Options
from .._diagnosis.diagnose import Judge
from .._kube.api import Api
from .._kube.objects import Ref
from .._mco.pools import PausedFor
from .._mco.snapshot import Snapshot
from .._planning.budget import RebootBudget
from .._planning.consent import consent_holds
from .._planning.gate import release_holds
from .._planning.repair import Cost, Hold, Repair
from .._planning.steps import Step
from .._planning.timetable import NodeTime, Timetable
from .events import leave_event
from .journal import Journal, StepEntry, StepState
from .journal_store import JournalStore
from .lease import Lease
from .watcher import Watcher


class Held(Refusal):
    """A guard that ran with its step holds the repair."""

    def __init__(self, *holds: Hold) -> None:
        super().__init__("; ".join(hold.reason for hold in holds))
        self.holds = holds


class Waiting(UnstickError):
    """The run ends here in good order. Its pools stay paused for this reason, and the next run goes on."""

    def __init__(self, reason: PausedFor, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    @property
    def is_failure(self) -> bool:
        return self.reason in (PausedFor.OBSTACLE, PausedFor.FAILURE)


@dataclass
class Run:
    watcher: Watcher
    judge: Judge
    performers: Performers
    lease: Lease
    store: JournalStore
    journal: Journal
    budget: RebootBudget = field(default_factory=RebootBudget)
    # How many changes it has made. The journal, the Lease and Events are none.
    writes: int = 0
    # The repair that is running with no pause around it.
    unpaused_repair: Repair | None = None
    # The pools that this process has paused, and not yet released.
    paused: set[str] = field(default_factory=set)
    # Once a batch has failed and its pauses were judged: the pools that stay paused, each with the harm that it averts.
    kept_paused: dict[str, str] | None = None
    # What an earlier run measured. It counts until this one has times of its own.
    earlier_times: Sequence[NodeTime] = ()

    @property
    def options(self) -> Options:
        return self.judge.options

    @property
    def api(self) -> Api:
        return self.watcher.api

    @property
    def show(self) -> Callable[[str], None]:
        return self.watcher.show

    @property
    def timetable(self) -> Timetable:
        self._note_times()
        return Timetable(self.options, self.journal.node_times or self.earlier_times)

    def _note_times(self) -> None:
        self.journal.node_times += self.watcher.timer.collect()

    def perform(self, step: Step, entry: StepEntry) -> None:
        """Carry a step out, by the performer of its kind or of the nearest kind that it extends."""
        performer = next(filter(None, map(self.performers.get, type(step).__mro__)), None)
        if performer is None:
            raise UnstickError(f"nothing can carry out the step {step.op}")
        performer(step, entry, self)

    def save(self) -> None:
        self._note_times()
        self.lease.confirm()
        self.store.save(self.journal)

    def begin(self, entry: StepEntry, **notes: Any) -> None:
        """Record the old values and pass the gate, before each write. On a resumed step the first record stands."""
        self.lease.confirm()
        earlier = entry.state, entry.notes
        if entry.state != StepState.BEGUN or set(notes) - set(entry.notes):
            entry.state, entry.notes = StepState.BEGUN, {**notes, **entry.notes}
            try:
                self.save()
            except UnstickError:
                # Or a second try would write without a record.
                entry.state, entry.notes = earlier
                raise
        if self.unpaused_repair and entry.step.frees_nodes:
            try:
                self._pass_gate(self.unpaused_repair)
            except UnstickError:
                entry.state, entry.notes = earlier
                raise

    def _pass_gate(self, repair: Repair) -> None:
        holds = release_holds(self.watcher.read(), self.judge, repair)
        if holds:
            raise Held(*holds)

    def wrote(self, ref: Ref, what: str, uid: str = "") -> None:
        """Call this after each write. It leaves an Event."""
        self.writes += 1
        self.show(what)
        leave_event(self.api, self.journal.id, ref, what, uid)

    def ask(self, cost: Cost, snapshot: Snapshot) -> None:
        """Check consent against the cluster as it is now."""
        holds = consent_holds(cost, snapshot, self.options, self.budget)
        if holds:
            raise Held(*holds)

    def spend(self, cost: Cost, snapshot: Snapshot) -> None:
        """Ask, and count the reboots."""
        self.ask(cost, snapshot)
        self.budget = self.budget.after(snapshot, cost.reboots)


# Carries a step out. It must be safe to repeat after a kill at any point, and raise Refusal when a guard says no.
Performer = Callable[[Any, StepEntry, Run], None]
Performers = Mapping[type[Step], Performer]

"""The one engine of every repair: plan, check, lock, then repair in stages until nothing changes."""

from __future__ import annotations

import contextlib
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Callable

from .._base.errors import Refusal, UnstickError, describe_error
from .._base.text import listing
from .._diagnosis.diagnose import Judge
from .._diagnosis.findings import Diagnosis, Severity
from .._kube.api import Api, ApiError
from .._kube.objects import parse_time
from .._mco.pools import PausedFor
from .._mco.runs import runs_in_order, runs_to_finish
from .._mco.snapshot import Snapshot
from .._mco.topology import has_small_control_plane
from .._planning.budget import RebootBudget
from .._planning.kit import RepairKit
from .._planning.plan import Plan, make_plan
from .._planning.repair import Hold, Planner, Repair, Stage
from .._planning.timetable import FINISH_BY, NodeTime, Timetable
from .._sources.runs import RunState, with_open_runs
from . import writes
from .admission import approved_repairs, require_cluster, require_scope
from .batches import ask_consent, extend_batch, finish_writes, new_batch, run_batch
from .giving_up import marking_waits
from .journal import Batch, Journal
from .journal_store import JournalStore
from .lease import Lease, LeaseLost, abandoned_lease, clear_abandoned_lease
from .permissions import Permissions
from .recovery_hint import recovery_hint
from .rollout import symptoms_of, wait_for_rollout
from .run import Held, Performers, Run, Waiting
from .watcher import Watcher
from .window import close_window, is_too_late, rolling_pools

# A fault that another program keeps making anew, each time a little different, must not keep a run going for ever.
_MOST_REPEATS = 3


@dataclass
class Outcome:
    """The cluster as it was last seen, what is still to be done, and what was done."""

    snapshot: Snapshot
    diagnosis: Diagnosis
    plan: Plan
    run_id: str = ""
    # In check mode: the repairs that would run.
    done: list[Repair] = field(default_factory=list)
    # The reboots that were seen to happen; in check mode, those that would.
    reboots: int = 0
    # The reboots and drains that count against mco_max_reboots, whether or not they have happened yet.
    reboots_released: int = 0
    changed: bool = False
    # In check mode: whether an earlier run was cut short.
    unfinished: bool = False
    error: str = ""
    # What ended the run early. Where that is a Waiting, there may be no error.
    stopped_by: Exception | None = None
    # The record of this run, or of the unfinished one that it would take up.
    journal: Journal | None = None


class Engine:
    # The id of the run that this engine's runs revert.
    undoes = ""

    def __init__(
        self,
        api: Api,
        judge: Judge,
        kit: RepairKit,
        performers: Performers,
        show: Callable[[str], None],
    ) -> None:
        self.judge, self.options = judge, judge.options
        self.kit = kit
        self.performers = {**writes.PERFORMERS, **performers}
        self.watcher = Watcher(api, show, self._takes_up)
        self.store = JournalStore(api, kit.step_types)
        self.permissions = Permissions(api)
        # Repairs that are not tried again in this run, by id.
        self._set_aside: dict[str, tuple[Hold, ...]] = {}
        self._done: list[Repair] = []
        self._approved: list[str] | None = None
        self._stopped_by: Exception | None = None
        self.outcome = self._read()

    def _takes_up(self, run_id: str) -> bool:
        """Whether that waiting rollout is this engine's to finish or revert."""
        return run_id == self.undoes

    @cached_property
    def earlier_times(self) -> list[NodeTime]:
        return self.store.measured_times() if self.options.finish_by else []

    def preview(self) -> Outcome:
        """Check mode: it reads, and nothing else."""
        unfinished = self._admit()
        self.outcome.done = self.outcome.plan.runnable
        self.outcome.changed = any(repair.steps or repair.pools for repair in self.outcome.done)
        self.outcome.unfinished = bool(unfinished or abandoned_lease(self.watcher.api))
        self.outcome.reboots = len({name for repair in self.outcome.done for name in repair.reboots})
        self.outcome.reboots_released = self.outcome.reboots
        return self.outcome

    def repair(self) -> Outcome:
        unfinished, api = self._admit(), self.watcher.api
        self._require_resumable(unfinished)
        if not self.outcome.plan.runnable or (unfinished and self._goes_on_waiting(unfinished)):
            clear_abandoned_lease(api)
            return self.outcome
        self.permissions.require(self.outcome.plan.runnable)
        run_id = f"{api.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        with Lease(api, run_id, self.watcher.show) as lease:
            self._read_again()
            unfinished = self._admit()
            self._require_resumable(unfinished)
            run = Run(
                self.watcher, self.judge, self.performers, lease, self.store, unfinished or self._new_journal(run_id)
            )
            run.earlier_times = self.earlier_times
            if self.options.allow_downtime and has_small_control_plane(self.outcome.snapshot):
                api.expect_outages(self.options.timeout, self.watcher.show)
            error = self._attempt(run, run_id)
            # The Lease runs out by itself, so giving it up is not worth a wait.
            api.expect_outages(0, self.watcher.show)
        recorded = run.journal.id if run.journal.batches else ""
        outcome = replace(self.outcome, run_id=recorded, done=self._done, changed=run.writes > 0, error=error)
        outcome.stopped_by, outcome.journal = self._stopped_by, run.journal
        return replace(outcome, reboots=self._reboots_seen(run), reboots_released=run.budget.spent)

    def _goes_on_waiting(self, unfinished: Journal) -> bool:
        """Whether the run waits for a window that is still shut. To take it up would only rewrite its marks."""
        snapshot, finishing = self.watcher.as_others_see(self.outcome.snapshot), self.outcome.plan.finishing
        if runs_in_order(snapshot).get(unfinished.id) not in (PausedFor.WINDOW, PausedFor.REPAIR_WINDOW):
            return False
        timetable = Timetable(self.options, unfinished.node_times or self.earlier_times)
        nodes = [snapshot.nodes[name] for name in finishing.reboots] if finishing else []
        return bool(nodes) and not any(timetable.fits(snapshot, [node]) for node in nodes)

    def _reboots_seen(self, run: Run) -> int:
        """How many of the reboots that this run allowed, or that the run which it finished had, really happened."""
        allowed = Counter(run.budget.granted) | Counter({name for repair in self._done for name in repair.reboots})
        return sum(min(times, self.watcher.reboots_of(name)) for name, times in allowed.items())

    def _read(self) -> Outcome:
        """The cluster with its unfinished runs, and no plan yet."""
        snapshot = with_open_runs(self.watcher.api, self.watcher.read())
        return Outcome(snapshot, self.judge(snapshot), Plan())

    def _read_again(self) -> None:
        """Reads the cluster anew. Another run may have come and gone while this one waited for the Lease."""
        self._approved = None
        self.outcome = self._read()

    def _new_journal(self, run_id: str) -> Journal:
        plan, snapshot = self.outcome.plan, self.outcome.snapshot
        fingerprints = [repair.fingerprint for repair in plan.repairs]
        started = f"{snapshot.now:%Y-%m-%dT%H:%M:%SZ}"
        critical = [finding.id for finding in self.outcome.diagnosis.findings if finding.severity == Severity.CRITICAL]
        return Journal(
            run_id,
            started,
            snapshot.cluster_id,
            plan.digest,
            fingerprints,
            RunState.OPEN,
            self.undoes,
            critical=critical,
        )

    def _unfinished(self) -> Journal | None:
        """The journal of the run to finish first.

        A user who may not list the journals is refused by the permission check, before any write.
        """
        snapshot = self.outcome.snapshot
        return self.store.unfinished(run_ids) if snapshot.open_runs and (run_ids := runs_to_finish(snapshot)) else None

    def _admit(self) -> Journal | None:
        """Plan, and refuse any cluster, scope or plan but the one that was named. Returns the run to finish first."""
        snapshot, unfinished = self.outcome.snapshot, self._unfinished()
        # Before the plan, or the screen would offer a command that writes to this other cluster.
        require_cluster(self.options, snapshot)
        self.outcome = self._planned(snapshot, None, unfinished)
        if not self.outcome.diagnosis.error:
            require_scope(self.options, snapshot)
        self._approved = approved_repairs(self.options, snapshot, self.outcome.plan, unfinished, self.store)
        self.outcome.plan, self.outcome.journal = self._with_run_holds(self.outcome.plan, snapshot), unfinished
        return unfinished

    def _require_resumable(self, unfinished: Journal | None) -> None:
        finishing = self.outcome.plan.finishing
        if unfinished and finishing and finishing.holds and self.options.allow_repairs:
            self.outcome.run_id, held = unfinished.id, Held(*finishing.holds)
            raise Refusal(f"{held}{recovery_hint(unfinished, held)}")

    def _survey(self, budget: RebootBudget, unfinished: Journal | None = None) -> Outcome:
        """A fresh read and plan in the middle of a run, whose own journal is no finding unless it is given."""
        snapshot = self.watcher.read()
        waiting = [run_id for run_id, reason in runs_in_order(snapshot).items() if reason.rollout_waits]
        snapshot = replace(snapshot, open_runs=(*waiting, *([unfinished.id] if unfinished else [])))
        return self._planned(snapshot, budget, unfinished)

    def _planned(self, snapshot: Snapshot, budget: RebootBudget | None, unfinished: Journal | None) -> Outcome:
        diagnosis = self.judge(snapshot)
        if diagnosis.error:
            return Outcome(snapshot, diagnosis, Plan())
        kit = self.kit.with_planners(list(map(self._less_done, self.kit.planners)))
        plan = make_plan(snapshot, self.judge, kit, budget, unfinished.remainder() if unfinished else None)
        return Outcome(snapshot, diagnosis, self._with_run_holds(plan, snapshot))

    def _less_done(self, planner: Planner) -> Planner:
        done = {repair.id for repair in self._done}
        return lambda given: (repair for repair in planner(given) if not (repair.once and repair.id in done))

    def _with_run_holds(self, plan: Plan, snapshot: Snapshot) -> Plan:
        repairs = (
            replace(repair, holds=repair.holds or self._run_holds(repair) or self._late_holds(repair, snapshot))
            for repair in plan.repairs
        )
        return replace(plan, repairs=tuple(repairs))

    def _late_holds(self, repair: Repair, snapshot: Snapshot) -> tuple[Hold, ...]:
        """A config repair is written whatever the time, since its pause keeps it from the nodes."""
        nodes = [snapshot.nodes[name] for name in repair.reboots if name in snapshot.nodes]
        if repair.stage == Stage.CONFIG or repair.resumes:
            return ()
        if Timetable(self.options, self.earlier_times).fits(snapshot, nodes):
            return ()
        return (Hold(f"{listing(repair.reboots)} may not be back by {self.options.finish_by}", FINISH_BY),)

    def _run_holds(self, repair: Repair) -> tuple[Hold, ...]:
        if repair.resumes:
            # No approval is accepted that does not cover it.
            return ()
        if self._approved is not None and repair.fingerprint not in self._approved:
            return (
                Hold(
                    "it was found after the plan was approved: run health_check and approve its plan",
                    "mco_approved_plan",
                ),
            )
        made = [done.fingerprint for done in self._done if done.id == repair.id]
        if repair.fingerprint in made or len(made) >= _MOST_REPEATS:
            return (Hold("this run has made that repair already, and the fault came back: find what causes it"),)
        return self._set_aside.get(repair.id, ())

    def _attempt(self, run: Run, run_id: str) -> str:
        """Returns what went wrong. The journal stays open where the next run has something to finish."""
        problem = ""
        try:
            # A window that is longer than mco_timeout is used to its end.
            window = parse_time(self.options.finish_by)
            left = (window - run.api.now()).total_seconds() if window else 0
            deadline = time.monotonic() + max(self.options.timeout, left)
            with marking_waits(run):
                self._resume(run, run_id)
                self._converge(run, deadline)
        except LeaseLost as error:
            self._stopped_by = error
            return str(error)
        except Waiting as waiting:
            self._stopped_by, problem = waiting, str(waiting) if waiting.is_failure else ""
        except Exception as error:
            self._stopped_by = error
            problem = describe_error(error) + recovery_hint(run.journal, error, run.kept_paused)
        try:
            if not run.journal.open_batch:
                self._close(run)
            if self._stopped_by:
                self.outcome = self._survey(run.budget, run.journal if run.journal.open_batch else None)
        except UnstickError as error:
            problem = problem or str(error)
        return problem

    def _resume(self, run: Run, run_id: str) -> None:
        finishing, batch = self.outcome.plan.finishing, run.journal.open_batch
        if not finishing or not finishing.resumes:
            return
        waited = run.journal.id in runs_in_order(self.watcher.as_others_see(self.outcome.snapshot))
        run.show(
            f"going on with run {run.journal.id}" if waited else f"finishing run {run.journal.id}, which was cut short"
        )
        # Repairs are not recorded as part of an undo.
        foreign = bool(run.journal.undoes and not self.undoes)
        if batch:
            if not batch.touched:
                # Today's plan and consent decide, and only the pauses are left of the earlier ones.
                batch.records.clear()
            batch.targets.update(finishing.resumes.earlier_targets)
            if batch.targets and not foreign:
                self._extend(run, batch)
            else:
                ask_consent(run, batch, self.outcome.snapshot)
            self._run(run, batch)
        self.outcome = self._survey(run.budget)
        if foreign:
            self._close(run)
            run.journal = self._new_journal(run_id)

    def _extend(self, run: Run, batch: Batch) -> None:
        """Finish the writes of a paused batch, then add the config repairs that the real result calls for."""
        if batch.touched:
            self._record(run, batch)
            if rejection := finish_writes(run, batch):
                run.show(f"turned down: {rejection}")
            self.outcome = self._survey(run.budget, run.journal)
        added = [repair for repair in _next_repairs(self.outcome.plan) if repair.stage == Stage.CONFIG]
        self.permissions.require(added)
        extend_batch(batch, added, self.outcome.snapshot)

    def _converge(self, run: Run, deadline: float) -> None:
        pools = {name for batch in run.journal.batches for repair in batch.repairs for name in repair.pools}
        pools.update(name for batch in run.journal.batches for name in batch.targets)
        rolled_out = False
        while True:
            repairs, snapshot = _next_repairs(self.outcome.plan), self.outcome.snapshot
            # Once this run ends, nobody would stop the controller in time.
            rolling = rolling_pools(run, snapshot, pools) if self.options.finish_by else []
            if any((rolled_out and not repairs) or is_too_late(run, snapshot, pool) for pool in rolling):
                raise close_window(run, rolling)
            # A restart must not catch a daemon that is about to begin an update that this run has released.
            if repairs and not (repairs[0].stage == Stage.DAEMON and pools and not rolled_out):
                if self._start(run, repairs):
                    pools.update(name for repair in repairs for name in repair.pools)
                    rolled_out = False
            elif rolled_out or not pools:
                return
            else:
                if wait_for_rollout(run, pools, run.journal.clearing, max(0, deadline - time.monotonic())):
                    # What a guard refused while nodes were moving may be safe now.
                    self._set_aside.clear()
                rolled_out = True
            self.outcome = self._survey(run.budget)

    def _start(self, run: Run, repairs: list[Repair]) -> bool:
        """Returns False where a guard held the repair before it wrote anything."""
        self.permissions.require(repairs)
        batch, budget = new_batch(repairs, self.outcome.snapshot, self._run_to_give_up()), run.budget
        try:
            ask_consent(run, batch, self.outcome.snapshot)
            run.journal.batches.append(batch)
            self._run(run, batch)
        except Held as held:
            if batch is run.journal.open_batch or (batch.state == RunState.CLOSED and batch.touched):
                raise
            run.show(f"held: {repairs[0].id}: {held}")
            run.journal.batches = [other for other in run.journal.batches if other is not batch]
            run.budget = budget
            self._set_aside.update({repair.id: held.holds for repair in repairs})
            return False
        if not batch.touched and not batch.targets:
            run.budget = budget
        return True

    def _run(self, run: Run, batch: Batch) -> None:
        self._record(run, batch)
        for repair in batch.repairs:
            run.show(f"{repair.id}: {repair.summary}")
        run_batch(run, batch)
        self._done += batch.repairs

    def _record(self, run: Run, batch: Batch) -> None:
        journal, cured = run.journal, {name for repair in batch.repairs for name in repair.findings}
        journal.clearing = sorted({*journal.clearing, *symptoms_of(self.outcome.diagnosis, cured)})
        if self._approved is not None:
            journal.digest, journal.approved = str(self.options.approved_plan), self._approved
        run.save()
        # Only now that this batch is on record, so that the pauses always belong to an unfinished run.
        if batch.takes_over and batch.takes_over in self.store.run_ids(RunState.OPEN):
            self._give_up(run, self.store.load(batch.takes_over))

    def _run_to_give_up(self) -> Journal | None:
        """The unfinished run whose pauses the next batch inherits."""
        return None

    def _give_up(self, run: Run, journal: Journal) -> None:
        journal.close()
        run.lease.confirm()
        self.store.save(journal)
        run.writes += 1

    def _close(self, run: Run) -> None:
        run.lease.confirm()
        if any(batch.touched for batch in run.journal.batches):
            run.journal.close()
            run.save()
            # The next run tries again.
            with contextlib.suppress(ApiError):
                self.store.drop_old()
        else:
            run.journal.batches.clear()
            self.store.delete(run.journal.id)


def _next_repairs(plan: Plan) -> list[Repair]:
    """The repairs of the next batch.

    All config repairs at once, so that no node reboots twice for them; after that, one repair at a time.
    """
    runnable = sorted(
        (item for item in plan.runnable if not item.resumes), key=lambda repair: list(Stage).index(repair.stage)
    )
    return [repair for repair in runnable if repair.stage == Stage.CONFIG] or runnable[:1]

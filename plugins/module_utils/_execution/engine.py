"""The one engine of every repair: plan, check, lock, then repair in stages until nothing changes."""

from __future__ import annotations

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Callable

from .._model.errors import Refusal, UnstickError
from .._model.options import NOT_GIVEN, Options
from .._model.snapshot import Snapshot
from .._repairs.budget import Budget
from .._repairs.plan import Plan, make_plan
from .._repairs.repair import CONFIG, STAGES, Hold, Planner, Repair
from .._rules.diagnose import diagnose
from .._rules.findings import CRITICAL, Diagnosis
from .._sources.api import Api, ApiError
from . import performers  # noqa: F401
from .batches import new_batch, run_batch
from .journal import CLOSED, OPEN, Batch, Journal
from .journal_store import JournalStore
from .lease import Lease, LeaseLost
from .permissions import Permissions
from .rollout import symptoms_of, wait_for_rollout
from .run import Held, Run
from .watcher import Watcher


@dataclass
class Outcome:
    """The cluster as it was last seen, what is still to be done, and what was done."""

    snapshot: Snapshot
    diagnosis: Diagnosis
    plan: Plan
    run_id: str = ""
    # In check mode: the repairs that would run.
    done: list[Repair] = field(default_factory=list)
    reboots: int = 0
    changed: bool = False
    # In check mode: whether an earlier run was cut short.
    unfinished: bool = False
    error: str = ""


class Engine:
    def __init__(
        self,
        api: Api,
        options: Options,
        params: Mapping[str, Any],
        planners: Sequence[Planner],
        show: Callable[[str], None],
    ) -> None:
        self.params = params
        self.options = options
        self.planners = planners
        self.watcher = Watcher(api, show)
        self.store = JournalStore(api)
        self.permissions = Permissions(api)
        # Repairs that are not tried again in this run, by id.
        self._set_aside: dict[str, tuple[Hold, ...]] = {}
        self._done: list[Repair] = []
        self._approved: list[str] | None = None
        self._clearing: set[str] = set()
        self.outcome = self._survey()

    def preview(self) -> Outcome:
        """Check mode: it reads, and nothing else."""
        unfinished = self._unfinished()
        self._admit(unfinished)
        resumed = unfinished.open_batch.repairs if unfinished and unfinished.open_batch else []
        self.outcome.done = resumed or self.outcome.plan.runnable
        self.outcome.changed, self.outcome.unfinished = bool(self.outcome.done), bool(unfinished)
        self.outcome.reboots = len({name for repair in self.outcome.done for name in repair.reboots})
        return self.outcome

    def repair(self) -> Outcome:
        unfinished = self._unfinished()
        self._admit(unfinished)
        if not unfinished and not self.outcome.plan.runnable:
            return self.outcome
        self.permissions.require(self.outcome.plan.runnable)
        api = self.watcher.api
        run_id = f"{api.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        with Lease(api, run_id, self.watcher.show) as lease:
            self._survey_again()
            unfinished = self._unfinished()
            self._admit(unfinished)
            run = Run(
                self.watcher, self.options, self.params, lease, self.store, unfinished or self._new_journal(run_id)
            )
            error = self._attempt(run)
        recorded = run.journal.id if run.journal.batches else ""
        return replace(
            self.outcome, run_id=recorded, done=self._done, reboots=run.budget.spent, changed=run.changed, error=error
        )

    def _survey_again(self) -> None:
        """Another run may have come and gone while this one waited for the Lease."""
        self._set_aside.clear()
        self.outcome = self._survey()

    def _new_journal(self, run_id: str) -> Journal:
        plan, snapshot = self.outcome.plan, self.outcome.snapshot
        fingerprints = [repair.fingerprint for repair in plan.repairs]
        started = f"{snapshot.now:%Y-%m-%dT%H:%M:%SZ}"
        critical = [finding.id for finding in self.outcome.diagnosis.findings if finding.severity == CRITICAL]
        return Journal(run_id, started, snapshot.cluster_id, plan.digest, fingerprints, critical=critical)

    def _unfinished(self) -> Journal | None:
        if not self.options.allow_repairs:
            return None
        try:
            open_runs = self.store.run_ids(OPEN)
        except ApiError as error:
            # A user who may only read has begun no run; one who needs to write is refused by the permission check.
            if error.status == 403:
                return None
            raise
        return self.store.load(open_runs[-1]) if open_runs else None

    def _admit(self, unfinished: Journal | None) -> None:
        """Refuse a cluster or a plan other than the one that the operator named."""
        snapshot, plan, approved = self.outcome.snapshot, self.outcome.plan, self.options.approved_plan
        if self.options.cluster_id and self.options.cluster_id != snapshot.cluster_id:
            found = snapshot.cluster_id or "unknown"
            raise Refusal(
                f"mco_cluster_id is {self.options.cluster_id}, but this cluster's id is {found}; nothing was written"
            )
        if not approved or not (plan.repairs or unfinished) or not self.options.allow_repairs:
            return
        if approved.startswith(NOT_GIVEN):
            raise Refusal(f"approval was {approved}, whose digest is {plan.digest}; nothing was written")
        if approved == plan.digest:
            self._approved = [repair.fingerprint for repair in plan.repairs]
        elif unfinished and unfinished.digest == approved:
            self._approved = unfinished.approved
        else:
            raise Refusal(
                f"the plan has changed: mco_approved_plan is {approved}, but the digest is now {plan.digest}. "
                "Nothing was written; run health_check and approve its plan"
            )

    def _survey(self, budget: Budget | None = None) -> Outcome:
        snapshot = self.watcher.read()
        diagnosis = diagnose(snapshot, self.options)
        if diagnosis.error:
            return Outcome(snapshot, diagnosis, Plan())
        plan = make_plan(snapshot, diagnosis, self.options, self.planners, budget)
        repairs = tuple(replace(repair, holds=repair.holds or self._run_holds(repair)) for repair in plan.repairs)
        return Outcome(snapshot, diagnosis, replace(plan, repairs=repairs))

    def _run_holds(self, repair: Repair) -> tuple[Hold, ...]:
        if self._approved is not None and repair.fingerprint not in self._approved:
            return (
                Hold(
                    "it was found after the plan was approved: run health_check and approve its plan",
                    "mco_approved_plan",
                ),
            )
        if any(repair.fingerprint == done.fingerprint for done in self._done):
            return (Hold("this run has made that repair already, and the fault came back: find what causes it"),)
        return self._set_aside.get(repair.id, ())

    def _attempt(self, run: Run) -> str:
        """Returns what went wrong. The journal stays open where the next run has something to finish."""
        problem = ""
        try:
            self._converge(run)
        except LeaseLost as error:
            return str(error)
        except UnstickError as error:
            problem = str(error)
        try:
            if not run.journal.open_batch:
                self._close(run)
            if problem:
                self.outcome = self._survey(run.budget)
        except UnstickError as error:
            problem = problem or str(error)
        return problem

    def _converge(self, run: Run) -> None:
        deadline = time.monotonic() + self.options.timeout
        pools = {name for batch in run.journal.batches for repair in batch.repairs for name in repair.pools}
        if run.journal.open_batch:
            run.show(f"finishing run {run.journal.id}, which was cut short")
            self.permissions.require(run.journal.open_batch.repairs)
            self._run(run, run.journal.open_batch)
            self.outcome = self._survey(run.budget)
        rolled_out = False
        while True:
            repairs = _next_repairs(self.outcome.plan)
            if repairs:
                if self._start(run, repairs):
                    pools.update(name for repair in repairs for name in repair.pools)
                    rolled_out = False
            elif rolled_out or not pools:
                return
            else:
                if wait_for_rollout(run, pools, self._clearing, max(0, deadline - time.monotonic())):
                    # What a guard refused while nodes were moving may be safe now.
                    self._set_aside.clear()
                rolled_out = True
            self.outcome = self._survey(run.budget)

    def _start(self, run: Run, repairs: list[Repair]) -> bool:
        """Returns False where a guard held the repair before it wrote anything."""
        self.permissions.require(repairs)
        batch = new_batch(repairs, self.outcome.snapshot)
        budget = run.budget
        run.journal.batches.append(batch)
        run.save()
        try:
            self._run(run, batch)
        except Held as held:
            if any(record.touched for record in batch.records):
                raise
            run.show(f"held: {repairs[0].id}: {held}")
            run.journal.batches.remove(batch)
            run.budget = budget
            self._set_aside.update({repair.id: held.holds for repair in repairs})
            return False
        return True

    def _run(self, run: Run, batch: Batch) -> None:
        cured = {name for repair in batch.repairs for name in repair.findings}
        self._clearing |= symptoms_of(self.outcome.diagnosis, cured)
        for repair in batch.repairs:
            run.show(f"{repair.id}: {repair.summary}")
            if repair.stage != CONFIG:
                run.spend(repair, self.outcome.snapshot)
        run_batch(run, batch)
        self._done += batch.repairs

    def _close(self, run: Run) -> None:
        run.lease.confirm()
        if any(record.touched for batch in run.journal.batches for record in batch.records):
            run.journal.state = CLOSED
            run.save()
            self.store.drop_old()
        else:
            run.journal.batches.clear()
            self.store.delete(run.journal.id)


def _next_repairs(plan: Plan) -> list[Repair]:
    """All config repairs at once, so that no node reboots twice for them; after that, one repair at a time."""
    runnable = sorted(plan.runnable, key=lambda repair: STAGES.index(repair.stage))
    return [repair for repair in runnable if repair.stage == CONFIG] or runnable[:1]

"""Turns a diagnosis into the one plan that the report, --check, --diff and the real run all use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._base.text import digest_of, listing
from .._diagnosis.diagnose import Judge
from .._diagnosis.findings import Diagnosis, Finding, Severity
from .._kube import kinds
from .._kube.objects import Json
from .._mco.render.forecast import forecast
from .._mco.runs import runs_to_finish
from .._mco.snapshot import Snapshot
from .budget import RebootBudget, rollout_cost, rollout_reboots
from .consent import ALLOW_CONTROL_PLANE, MAX_REBOOTS, consent_holds, control_plane_nodes
from .gate import release_holds, unpause_hold, without_unhandled_inputs
from .kit import Guard, RepairKit, Review
from .preconditions import precondition_holds
from .repair import Hold, PlanInput, Planner, Repair, Stage, distinct
from .shared_releases import SharedReleases
from .unfinished import UnfinishedRun, finishing, finishing_unread


class Offer(NamedTuple):
    """The variables that release a repair which costs the operator something, and what it costs."""

    variables: Json
    warning: str


@dataclass(frozen=True)
class Plan:
    repairs: tuple[Repair, ...] = ()
    # What the whole plan costs, whether or not it has consent.
    reboots: int = 0
    # The consent variables that the whole plan needs, with their least values.
    consent: Json = field(default_factory=dict)
    offers: tuple[Offer, ...] = ()

    @property
    def digest(self) -> str:
        # The prefix keeps YAML from ever reading it as a number.
        return "plan-" + digest_of([repair.fingerprint for repair in self.repairs])

    @property
    def finishing(self) -> Repair | None:
        """The repair that finishes an unfinished run."""
        return next((repair for repair in self.repairs if repair.resumes), None)

    @property
    def runnable(self) -> list[Repair]:
        return [repair for repair in self.repairs if not repair.holds]


def make_plan(
    snapshot: Snapshot,
    judge: Judge,
    kit: RepairKit,
    budget: RebootBudget | None = None,
    unfinished: UnfinishedRun | None = None,
) -> Plan:
    """The plan for this cluster. It is first drafted as if all had consent, so consent never changes the digest."""
    budget, planners = budget or RebootBudget(), kit.planners
    if unfinished:
        planners = [lambda given: [finishing(snapshot, unfinished, kit.describers)], *planners]
    elif snapshot.open_runs is None and (marked := runs_to_finish(snapshot)):
        # What else is wrong cannot be told from a half-way state.
        planners = [lambda given: [finishing_unread(snapshot, max(marked))]]

    def draft(ask_consent: bool) -> _Draft:
        """Drafts until nothing more comes to light: only a whole draft shows what its repairs leave together."""
        guards: dict[Review, Guard] = {}
        barred: dict[str, Hold] = {}
        while True:
            found = _Draft(snapshot, judge, budget, ask_consent, [*guards.values()], barred).follow(planners)
            pending = [review for review in kit.reviews if review not in guards and found.repairs]
            added = {review: guard for review in pending if (guard := review(snapshot, found.snapshot, judge.options))}
            more = {} if added else found.barred_pools()
            if not added and not more:
                return found
            guards, barred = {**guards, **added}, {**barred, **more}

    whole = draft(ask_consent=False)
    if not whole.repairs:
        return Plan()
    allowed = draft(ask_consent=True)
    repairs = tuple(_with_consent(repair, allowed) for repair in whole.repairs)
    needed = whole.budget.after(snapshot, (name for repair in whole.repairs for name in repair.reboots)).spent
    consent: Json = {MAX_REBOOTS: needed} if needed else {}
    if any(control_plane_nodes(repair.cost, snapshot) for repair in whole.repairs):
        consent[ALLOW_CONTROL_PLANE] = True
    return Plan(repairs, needed - budget.spent, consent)


def after_repairs(snapshot: Snapshot, repairs: Iterable[Repair]) -> Snapshot:
    """The cluster once these repairs are written and the controller has caught up, before any node has moved."""
    before = written = snapshot
    for repair in repairs:
        # A run can die between a write and the controller's answer to it.
        before = without_unhandled_inputs(snapshot) if repair.resumes else before
        for step in repair.steps:
            written = step.apply(written)
    return forecast(before, written)


def _with_consent(repair: Repair, allowed: _Draft) -> Repair:
    twin = allowed.by_id.get(repair.id)
    earlier = [name for name in allowed.held_before_nodes if name != repair.id]
    if twin and twin.fingerprint == repair.fingerprint:
        # Holds that only arise because an earlier repair is held go with that one, so they are not spelled out.
        consequential = [hold for hold in twin.holds if not hold.variable and hold not in repair.holds]
        if not (earlier and consequential and twin.stage == Stage.NODE):
            return replace(repair, holds=twin.holds) if twin.holds else twin
    # What no consent lifts is always said, or the operator would give consent in vain.
    asked = consent_holds(repair.cost, allowed.start, allowed.options, allowed.budget)
    final = [hold for hold in asked if not hold.variable or hold.warning]
    return replace(repair, holds=(*repair.holds, *final, Hold(f"it builds on what is held: {listing(earlier)}")))


class _Draft:
    """Asks each planner in turn, showing it the cluster as the repairs accepted so far will leave it."""

    def __init__(
        self,
        snapshot: Snapshot,
        judge: Judge,
        budget: RebootBudget,
        ask_consent: bool,
        guards: Sequence[Guard],
        barred: Mapping[str, Hold],
    ) -> None:
        self.start = self.snapshot = snapshot
        self.judge, self.options = judge, judge.options
        self.budget = budget
        self.ask_consent = ask_consent
        self.guards = guards
        # The gate's hold for each pool that an earlier draft left with a bad target.
        self.barred = barred
        # The pools that the accepted config repairs will release, each with its target from before them.
        self.released: dict[str, str] = {}
        self.repairs: list[Repair] = []
        self.by_id: dict[str, Repair] = {}
        # The ids of the held repairs that a node's repair may build on, and of the findings that node repairs cure.
        self.held_before_nodes: list[str] = []
        self._cured_on_nodes: set[str] = set()
        self._releases = SharedReleases(snapshot, self.options, ask_consent)

    @property
    def diagnosis(self) -> Diagnosis:
        """The diagnosis of the cluster as the repairs accepted so far will leave it."""
        return self.judge(self.snapshot)

    def follow(self, planners: Sequence[Planner]) -> _Draft:
        for planner in planners:
            findings = self.diagnosis.findings
            wanted = replace(self.diagnosis, findings=tuple(filter(self._wanted, findings)))
            proposed = list(planner(PlanInput(self.snapshot, wanted, self.judge)))
            self._cured_on_nodes.update(name for item in proposed if item.stage == Stage.NODE for name in item.findings)
            for repair in filter(self._in_scope, proposed):
                self._add(repair)
            # Nothing is written before an unfinished run is finished, and nothing can be told from its half-way state.
            if self.repairs and self.repairs[0].resumes and self.repairs[0].holds:
                break
        return self

    def _wanted(self, finding: Finding) -> bool:
        only, pools, nodes = self.options.only, self.options.pools, self.options.nodes
        if finding.ignored or (only and finding.rule not in only and finding.id not in only):
            return False
        return _overlap(pools, finding.pools) and _overlap(nodes, finding.names(kinds.NODE.name))

    def _in_scope(self, repair: Repair) -> bool:
        wanted = _overlap(self.options.pools, repair.pools) and _overlap(self.options.nodes, repair.nodes)
        return wanted or bool(repair.resumes)

    def barred_pools(self) -> dict[str, Hold]:
        """The gate's verdict on the config repairs. They share one pause, so only their joint result is released."""
        pools = [pool for pool in self.snapshot.pools.values() if pool.name in self.released]
        return {
            pool.name: hold
            for pool in pools
            if (hold := unpause_hold(self.snapshot, self.judge, pool, self.released[pool.name]))
        }

    def _add(self, repair: Repair) -> None:
        result, released = self.snapshot, []
        repair, budget, unconsented = self._releases.share(repair, self.budget)
        if _changes_the_forecast(repair):
            result = after_repairs(self.snapshot, [repair])
            if repair.stage == Stage.CONFIG:
                cost = rollout_cost(result, rollout_reboots(result, self._earlier_targets(repair)))
                repair = replace(repair, reboots=cost.reboots, stay_up=cost.stay_up)
                released = _released_pools(repair, self.snapshot, result)
        holds = [*repair.holds, *self._holds(repair, released, budget, unconsented)]
        if repair.steps and not holds and not repair.resumes:
            holds += [hold for guard in self.guards for hold in guard(repair, result)]
        self.repairs.append(replace(repair, holds=distinct(holds)) if holds else self._releases.accepted(repair))
        self.by_id.setdefault(repair.id, self.repairs[-1])
        self.held_before_nodes += [repair.id] if holds and repair.stage != Stage.NODE else []
        if not holds:
            self.snapshot, self.budget = result, budget.after(self.start, repair.reboots)
            self.released.update({name: self._earlier_targets(repair).get(name, "") for name in released})

    def _earlier_targets(self, repair: Repair) -> dict[str, str]:
        if repair.resumes:
            return dict(repair.resumes.earlier_targets)
        resumed = self.repairs[0].resumes if self.repairs else None
        earlier = resumed.earlier_targets if resumed else {}
        return {name: earlier.get(name, pool.target) for name, pool in self.start.pools.items() if name in repair.pools}

    def _holds(
        self, repair: Repair, released: Sequence[str], budget: RebootBudget, unconsented: Sequence[Hold]
    ) -> Iterator[Hold]:
        """The holds that come from the plan as a whole: the order of repairs, the gate, and consent."""
        if repair.resumes and repair.resumes.asks_itself and self.options.allow_repairs:
            return
        yield from self._standing_causes(repair)
        yield from precondition_holds(self.start, repair)
        yield from filter(None, map(self.barred.get, released))
        yield from release_holds(self.snapshot, self.judge, repair)
        if self.ask_consent:
            yield from unconsented or consent_holds(repair.cost, self.start, self.options, budget)

    def _standing_causes(self, repair: Repair) -> list[Hold]:
        """The holds for a node repair whose cause still stands."""
        if repair.stage != Stage.NODE:
            return []
        by_id, cured = self.diagnosis.by_id, self._cured_on_nodes
        causes = {cause for name in repair.findings if name in by_id for cause in by_id[name].caused_by} - cured
        standing = sorted(cause for cause in causes if cause in by_id and by_id[cause].severity != Severity.INFO)
        return [Hold(f"its cause comes first: {listing(standing)}")] if standing else []


def _changes_the_forecast(repair: Repair) -> bool:
    """Whether the repair can change what is rendered or released.

    A repair with no step can still lift the pauses of an unfinished run, unless it only waits for a choice.
    """
    if repair.stage == Stage.NODE or (repair.resumes and repair.resumes.unread):
        return False
    return bool(repair.steps or (repair.pools and not repair.holds))


def _released_pools(repair: Repair, before: Snapshot, after: Snapshot) -> list[str]:
    """The pools that a config repair unpauses, and those whose rendering it frees."""
    ours = repair.resumes.earlier_targets if repair.resumes else repair.pools
    known = {name: pool for name, pool in after.pools.items() if name in before.pools}
    return [name for name, pool in known.items() if name in ours or pool.target != before.pools[name].target]


def _overlap(limit: Sequence[str], names: Sequence[str]) -> bool:
    return not limit or not names or not set(limit).isdisjoint(names)

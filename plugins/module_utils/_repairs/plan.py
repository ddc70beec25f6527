"""Turns a diagnosis into the one plan that the report, --check, --diff and the real run all use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from .._model import kinds
from .._model.forecast import forecast
from .._model.objects import Json
from .._model.options import Options
from .._model.ownership import Orphan
from .._model.snapshot import Snapshot
from .._model.text import listing
from .._rules.diagnose import diagnose
from .._rules.findings import INFO, Diagnosis, Finding
from .budget import Budget, rollout_reboots
from .consent import ALLOW_CONTROL_PLANE, MAX_REBOOTS, consent_holds, control_plane_nodes
from .last_copies import last_copy_holds, unsaved_orphans
from .repair import CONFIG, NODE, Hold, Planner, Repair, Situation, digest_of


@dataclass(frozen=True)
class Plan:
    repairs: tuple[Repair, ...] = ()
    # What the whole plan costs, whether or not it has consent.
    reboots: int = 0
    # The consent variables that the whole plan needs, with their least values.
    consent: Json = field(default_factory=dict)

    @property
    def digest(self) -> str:
        # The prefix keeps YAML from ever reading it as a number.
        return "plan-" + digest_of([repair.fingerprint for repair in self.repairs])

    @property
    def runnable(self) -> list[Repair]:
        return [repair for repair in self.repairs if not repair.holds]


def make_plan(
    snapshot: Snapshot,
    diagnosis: Diagnosis,
    options: Options,
    planners: Sequence[Planner],
    budget: Budget | None = None,
) -> Plan:
    """The repairs are first worked out as if all had consent, so that consent never changes the digest."""
    budget = budget or Budget()

    def draft(ask_consent: bool) -> _Draft:
        # Only a finished draft tells whether some repair of it adopts a swept orphan.
        first = _Draft(snapshot, diagnosis, options, budget, ask_consent).follow(planners)
        unsaved = unsaved_orphans(snapshot, first.snapshot) if first.repairs and options.orphans == "adopt" else []
        return _Draft(snapshot, diagnosis, options, budget, ask_consent, unsaved).follow(planners) if unsaved else first

    whole = draft(ask_consent=False)
    if not whole.repairs:
        return Plan()
    allowed = draft(ask_consent=True)
    repairs = tuple(_with_consent(repair, allowed) for repair in whole.repairs)
    needed = whole.budget.after(snapshot, (name for repair in whole.repairs for name in repair.reboots)).spent
    consent: Json = {MAX_REBOOTS: needed} if needed else {}
    if any(control_plane_nodes(repair, snapshot) for repair in whole.repairs):
        consent[ALLOW_CONTROL_PLANE] = True
    return Plan(repairs, needed - budget.spent, consent)


def after_repairs(snapshot: Snapshot, repairs: Iterable[Repair]) -> Snapshot:
    """The cluster once these repairs are written and the controller has caught up, before any node has moved."""
    written = snapshot
    for repair in repairs:
        for step in repair.steps:
            written = step.apply(written)
    return forecast(snapshot, written)


def _with_consent(repair: Repair, allowed: _Draft) -> Repair:
    twin = next((other for other in allowed.repairs if other.id == repair.id), None)
    earlier = [other.id for other in allowed.repairs if other.holds and other.stage != NODE and other.id != repair.id]
    if twin and twin.fingerprint == repair.fingerprint:
        # Holds that only arise because an earlier repair is held go with that one, so they are not spelled out.
        consequential = [hold for hold in twin.holds if not hold.variable and hold not in repair.holds]
        if not (earlier and consequential and twin.stage == NODE):
            return replace(repair, holds=twin.holds) if twin.holds else twin
    # What no consent lifts is always said, or the operator would give consent in vain.
    asked = consent_holds(repair, allowed.start, allowed.options, allowed.budget)
    final = [hold for hold in asked if not hold.variable]
    return replace(repair, holds=(*repair.holds, *final, Hold(f"it builds on what is held: {listing(earlier)}")))


class _Draft:
    """Asks each planner in turn, showing it the cluster as the repairs accepted so far will leave it."""

    def __init__(
        self,
        snapshot: Snapshot,
        diagnosis: Diagnosis,
        options: Options,
        budget: Budget,
        ask_consent: bool,
        unsaved: Sequence[Orphan] = (),
    ) -> None:
        self.start = self.snapshot = snapshot
        self.diagnosis = diagnosis
        self.options = options
        self.budget = budget
        self.ask_consent = ask_consent
        self.unsaved = unsaved
        self.repairs: list[Repair] = []

    def follow(self, planners: Sequence[Planner]) -> _Draft:
        for planner in planners:
            earlier = self.snapshot
            findings = self.diagnosis.findings
            wanted = replace(self.diagnosis, findings=tuple(filter(self._wanted, findings)))
            proposed = list(planner(Situation(self.snapshot, wanted, self.options, self.diagnosis.bad_configs)))
            for repair in filter(self._in_scope, proposed):
                self._add(repair, proposed)
            if self.snapshot is not earlier:
                self.diagnosis = diagnose(self.snapshot, self.options)
        return self

    def _wanted(self, finding: Finding) -> bool:
        only, pools, nodes = self.options.only, self.options.pools, self.options.nodes
        if finding.ignored or (only and finding.rule not in only and finding.id not in only):
            return False
        return _overlap(pools, finding.pools) and _overlap(nodes, finding.names(kinds.NODE.name))

    def _in_scope(self, repair: Repair) -> bool:
        return _overlap(self.options.pools, repair.pools) and _overlap(self.options.nodes, repair.nodes)

    def _add(self, repair: Repair, siblings: Sequence[Repair]) -> None:
        repair = replace(repair, holds=(*repair.holds, *self._standing_causes(repair, siblings)))
        result = self.snapshot
        if repair.steps and repair.stage != NODE:
            result = after_repairs(self.snapshot, [repair])
        if repair.steps and repair.stage == CONFIG:
            targets = {name: pool.target for name, pool in self.start.pools.items() if name in repair.pools}
            repair = replace(repair, reboots=rollout_reboots(result, targets))
            repair = replace(repair, holds=(*repair.holds, *self._still_bad(result)))
        if self.ask_consent:
            repair = replace(
                repair, holds=(*repair.holds, *consent_holds(repair, self.start, self.options, self.budget))
            )
        if repair.steps and not repair.holds:
            repair = replace(repair, holds=tuple(last_copy_holds(self.start, self.unsaved, repair, result)))
        self.repairs.append(repair)
        if not repair.holds:
            self.snapshot, self.budget = result, self.budget.after(self.start, repair.reboots)

    def _still_bad(self, result: Snapshot) -> list[Hold]:
        """Cause first: a config that breaks nodes is not sent out again under a new name."""
        bad = _on_bad_targets(self.snapshot, self.diagnosis)
        moved = {name for name in bad if result.pools[name].target != self.snapshot.pools[name].target}
        still = sorted(moved & _on_bad_targets(result, diagnose(result, self.options))) if moved else []
        return [Hold(f"its cause comes first: {listing(still)} would still get a bad config")] if still else []

    def _standing_causes(self, repair: Repair, siblings: Sequence[Repair]) -> list[Hold]:
        """Cause first: a node is left alone while what broke it still stands."""
        if repair.stage != NODE:
            return []
        by_id = {finding.id: finding for finding in self.diagnosis.findings}
        cured = {name for other in (*self.repairs, *siblings) if other.stage == NODE for name in other.findings}
        causes = {cause for name in repair.findings if name in by_id for cause in by_id[name].caused_by} - cured
        standing = sorted(cause for cause in causes if cause in by_id and by_id[cause].severity != INFO)
        return [Hold(f"its cause comes first: {listing(standing)}")] if standing else []


def _on_bad_targets(snapshot: Snapshot, diagnosis: Diagnosis) -> set[str]:
    return {name for name, pool in snapshot.pools.items() if pool.target in diagnosis.bad_configs}


def _overlap(limit: Sequence[str], names: Sequence[str]) -> bool:
    return not limit or not names or not set(limit).isdisjoint(names)

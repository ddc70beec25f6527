"""Judges a change, or readiness to upgrade, by running the usual rules on the cluster as it would be."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.diagnose import Judge, conclude
from ..._diagnosis.findings import Diagnosis
from ..._kube import kinds
from ..._kube.objects import Json, KubeObject, Ref
from ..._mco.custom_configs import KIND_OF_SUBJECT
from ..._mco.render.forecast import forecast
from ..._mco.render.impact import Impact, impact
from ..._mco.render.indirect import Effect, effect_of
from ..._mco.render.manifests import Manifest, apply_manifests, is_moot, why_not_judged
from ..._mco.snapshot import Snapshot
from ..drains.rules import NODE_DRAIN_BLOCKED
from .changes import (
    for_its_author,
    is_new,
    manifest_findings,
    quorum_findings,
    refusal_finding,
    size_findings,
    with_preflight_ids,
)
from .costs import blocked_drains, disrupted, over_the_limits, relaxed_budgets
from .readiness import upgrade_findings
from .target_release import target_findings, target_of

# A manifest of these kinds means nothing without its siblings, or without the object that it patches.
_NEED_CONTEXT = (kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG, kinds.IMAGE, kinds.PROXY, kinds.POOL)


@dataclass(frozen=True)
class Verdict:
    # The cluster as it would be, and its diagnosis.
    snapshot: Snapshot
    diagnosis: Diagnosis
    # The same with only the findings that count: the new ones, or for an upgrade all of them.
    counted: Diagnosis
    impact: list[Impact]
    # Manifests that were left out, each with the reason.
    not_judged: tuple[tuple[Manifest, str], ...] = ()


def judge_upgrade(snapshot: Snapshot, found: Diagnosis, options: Options) -> Verdict:
    if kinds.DISRUPTION_BUDGET not in snapshot.complete:
        found = _without_budgets(snapshot, found)
    target = target_of(snapshot, options.target_version)
    diagnosis = conclude(snapshot, options, upgrade_findings(snapshot, found.findings, target), found)
    return Verdict(snapshot, diagnosis, diagnosis, impact(forecast(snapshot, snapshot)))


def _without_budgets(snapshot: Snapshot, found: Diagnosis) -> Diagnosis:
    why = f"budgets that allow no disruption may be missed: {snapshot.why_incomplete(kinds.DISRUPTION_BUDGET)}"
    return replace(found, skipped=(*found.skipped, (NODE_DRAIN_BLOCKED, why)))


def judge_change(
    snapshot: Snapshot, manifests: Sequence[Manifest], last_applied: Mapping[Ref, Json], judge: Judge
) -> Verdict:
    options = judge.options
    not_judged = tuple((item, why) for item in manifests if (why := why_not_judged(snapshot, item)))
    judged = [item for item in manifests if not why_not_judged(snapshot, item)]
    (earlier_state, applied), baseline = _apply_in_turn(snapshot, judged, last_applied), forecast(snapshot, snapshot)
    indirect = (item for item, _why in not_judged if item.may_reach_nodes and not is_moot(snapshot, item))
    effects = [(item, effect_of(applied, item, last_applied.get(item.ref))) for item in indirect]
    made = [raw for _item, effect in effects for raw in effect.put]
    applied = applied.changed(made, [ref for _item, effect in effects for ref in effect.remove]) if effects else applied
    written = [*(item.ref for item in judged), *(KubeObject(raw).ref for raw in made)]
    changed = [ref for ref in dict.fromkeys(written) if _differs(snapshot, applied, ref)]
    predicted = forecast(earlier_state, applied)
    if predicted.image:
        # What a manifest says of the Image can be judged, even if the dump lacks the rest of it.
        predicted = replace(predicted, complete=predicted.complete | {kinds.IMAGE})

    found = judge(predicted)
    errors = [found.error, *_blind_spots(snapshot, judged), "" if options.allow_unjudged else _unopened(manifests)]
    found = replace(found, error="; ".join(filter(None, errors)))
    earlier = [item for state in {snapshot, baseline} for item in with_preflight_ids(judge(state).findings)]
    cost = impact(predicted, baseline, _doubts(effects))
    drained = disrupted(predicted, cost)
    if drained and kinds.DISRUPTION_BUDGET not in snapshot.complete:
        found = _without_budgets(snapshot, found)
    target = target_of(snapshot, options.target_version)
    only_here = [
        *manifest_findings(snapshot, predicted, changed),
        *(refusal_finding(item.ref, effect.refusal) for item, effect in effects if effect.refusal),
        *size_findings(snapshot, predicted, changed),
        *quorum_findings(snapshot, predicted, cost, changed),
        *over_the_limits(predicted, cost, options),
        *blocked_drains(predicted, drained, relaxed_budgets(snapshot, manifests)),
        *(target_findings(predicted, target) if target else ()),
    ]
    findings = with_preflight_ids([*found.findings, *only_here])
    brought = (finding for finding in findings if is_new(finding, earlier, changed))
    new = {finding.id: for_its_author(finding, judge.rules) for finding in brought}
    diagnosis = conclude(predicted, options, [new.get(finding.id, finding) for finding in findings], found)
    counted = conclude(predicted, options, list(new.values()), found)
    return Verdict(predicted, diagnosis, counted, cost, not_judged)


def _doubts(effects: Sequence[tuple[Manifest, Effect]]) -> dict[str, str]:
    reaching: dict[str, list[Ref]] = {}
    for item, effect in effects:
        for pool in effect.pools:
            reaching.setdefault(pool.name, []).append(item.ref)
    return {name: f"what {listing(refs)} does to the nodes is not modelled" for name, refs in reaching.items()}


def _unopened(manifests: Sequence[Manifest]) -> str:
    closed = [item for item in manifests if item.unopened]
    if not closed:
        return ""
    first, more = closed[0], f" (and {len(closed) - 1} more)" if closed[1:] else ""
    what = f"{first.ref} in {first.place}{more} may change the nodes, and could not be opened"
    return f"{what}: {first.left_out}. To pass without it, set mco_allow_unjudged"


def _apply_in_turn(
    snapshot: Snapshot, manifests: Sequence[Manifest], last_applied: Mapping[Ref, Json]
) -> tuple[Snapshot, Snapshot]:
    """The cluster before and after the last writes. Where an owner's name is reused, the controller acts in between."""
    written: dict[Ref, Json] = {}
    for position, item in enumerate(manifests):
        if item.ref in written and item.kind in KIND_OF_SUBJECT.values():
            between = forecast(snapshot, apply_manifests(snapshot, manifests[:position], last_applied))
            return _apply_in_turn(between, manifests[position:], {**last_applied, **written})
        if not item.delete:
            written[item.ref] = item.raw
    return snapshot, apply_manifests(snapshot, manifests, last_applied)


def _differs(before: Snapshot, after: Snapshot, ref: Ref) -> bool:
    old, new = before.objects.get(ref), after.objects.get(ref)
    return old is None or new is None or (old.spec, old.labels) != (new.spec, new.labels)


def _blind_spots(snapshot: Snapshot, manifests: Sequence[Manifest]) -> list[str]:
    reasons = {}
    for item in manifests:
        patched = item.kind in (kinds.IMAGE, kinds.PROXY) and item.ref in snapshot.objects
        if item.kind not in snapshot.complete and not patched and (snapshot.live or item.kind in _NEED_CONTEXT):
            why = snapshot.gaps.get(item.ref.kind) or f"the dump does not have all {item.ref.kind} objects"
            reasons[item.ref.kind] = f"{item.ref} cannot be judged: {why}"
        elif item.kind in kinds.MIRROR_KINDS and not snapshot.image:
            reasons[item.ref.kind] = f"{item.ref} cannot be judged without Image/cluster"
    return list(reasons.values())

"""Judges a change, or readiness to upgrade, by running the usual rules on the cluster as it would be."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.diagnose import Judge, conclude
from ..._diagnosis.findings import Diagnosis
from ..._kube import kinds
from ..._kube.objects import Json, Ref
from ..._mco.custom_configs import KIND_OF_SUBJECT
from ..._mco.render.forecast import forecast
from ..._mco.render.impact import Impact, impact
from ..._mco.render.manifests import Manifest, apply_manifests, why_not_judged
from ..._mco.snapshot import Snapshot
from ..drains.rules import NODE_DRAIN_BLOCKED
from .changes import for_its_author, is_new, manifest_findings, quorum_findings, with_preflight_ids
from .readiness import upgrade_findings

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
        why = f"budgets that allow no disruption may be missed: {snapshot.why_incomplete(kinds.DISRUPTION_BUDGET)}"
        found = replace(found, skipped=(*found.skipped, (NODE_DRAIN_BLOCKED, why)))
    diagnosis = conclude(snapshot, options, upgrade_findings(snapshot, found.findings), found)
    return Verdict(snapshot, diagnosis, diagnosis, impact(forecast(snapshot, snapshot)))


def judge_change(
    snapshot: Snapshot, manifests: Sequence[Manifest], last_applied: Mapping[Ref, Json], judge: Judge
) -> Verdict:
    options = judge.options
    not_judged = tuple((item, why) for item in manifests if (why := why_not_judged(snapshot, item)))
    judged = [item for item in manifests if not why_not_judged(snapshot, item)]
    (earlier_state, applied), baseline = _apply_in_turn(snapshot, judged, last_applied), forecast(snapshot, snapshot)
    changed = [ref for ref in dict.fromkeys(item.ref for item in judged) if _differs(snapshot, applied, ref)]
    predicted = forecast(earlier_state, applied)
    if predicted.image:
        # What a manifest says of the Image can be judged, even if the dump lacks the rest of it.
        predicted = replace(predicted, complete=predicted.complete | {kinds.IMAGE})

    found = judge(predicted)
    found = replace(found, error="; ".join(filter(None, [found.error, *_blind_spots(snapshot, judged)])))
    earlier = [item for state in {snapshot, baseline} for item in with_preflight_ids(judge(state).findings)]
    cost = impact(predicted, baseline, _doubt(not_judged))
    only_here = [*manifest_findings(snapshot, predicted, changed), *quorum_findings(predicted, cost, changed)]
    findings = with_preflight_ids([*found.findings, *only_here])
    new = {
        finding.id: for_its_author(finding, judge.rules) for finding in findings if is_new(finding, earlier, changed)
    }
    diagnosis = conclude(predicted, options, [new.get(finding.id, finding) for finding in findings], found)
    counted = conclude(predicted, options, list(new.values()), found)
    return Verdict(predicted, diagnosis, counted, cost, not_judged)


def _doubt(not_judged: Sequence[tuple[Manifest, str]]) -> str:
    unmodelled = [item.ref for item, why in not_judged if item.may_reach_nodes]
    return f"what {listing(unmodelled)} does to the nodes is not modelled" if unmodelled else ""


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

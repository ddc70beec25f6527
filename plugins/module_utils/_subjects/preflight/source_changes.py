"""Hands over, as manifests, a repair of objects that Git or an operator owns, and proves it as preflight would."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._base.text import count, listing
from ..._diagnosis.findings import Severity
from ..._kube import kinds
from ..._kube.objects import Json, Ref, dig_map
from ..._mco.render.manifests import Manifest
from ..._planning.repair import PlanInput, Repair
from ..drains.rules import NODE_DRAIN_BLOCKED
from .costs import disrupted
from .verdicts import judge_change

SOURCE_CHANGE = "source_change"
# What a tool or the controller has put on the live object.
_NOT_FOR_GIT = (
    "argocd.argoproj.io/tracking-id",
    "argocd.argoproj.io/instance",
    "toolkit.fluxcd.io/",
    "meta.helm.sh/",
    "kubectl.kubernetes.io/",
    "mc-name-suffix",
)


def cleaned(manifest: Json) -> Json:
    """The manifest as a person would keep it."""
    metadata = {key: value for key, value in dig_map(manifest, "metadata").items() if key in ("name", "namespace")}
    for key in ("labels", "annotations"):
        marks = dig_map(manifest, "metadata", key).items()
        if kept := {name: value for name, value in marks if not any(part in name for part in _NOT_FOR_GIT)}:
            metadata[key] = kept
    return {**manifest, "metadata": metadata}


def stub_of(ref: Ref) -> Json:
    return {"apiVersion": kinds.BY_NAME[ref.kind].api_version, "kind": ref.kind, "metadata": {"name": ref.name}}


def at_the_source(
    repair: Repair,
    apply: Sequence[Json],
    delete: Sequence[Ref],
    patch: Sequence[Json] = (),
    result: Sequence[Json] = (),
) -> Repair:
    """The repair with no step, and with these manifests. `result` is what an operator then makes of them."""
    change = {"apply": list(apply), "patch": list(patch), "delete": list(map(stub_of, delete)), "result": list(result)}
    return replace(repair, steps=(), details={**repair.details, SOURCE_CHANGE: change})


def proven(given: PlanInput, repair: Repair) -> Repair:
    """The repair, with preflight's verdict on its manifests. Those that do not pass are not handed over."""
    change = repair.details.get(SOURCE_CHANGE)
    if not change:
        return repair
    written = [Manifest(raw, "the repair") for raw in change["result"] or change["apply"]]
    deleted = [Manifest(raw, "the repair", delete=True) for raw in change["delete"]]
    verdict = judge_change(given.snapshot, [*written, *deleted], {}, given.judge)
    # A drain that blocks is no fault of these manifests.
    new = [
        item for item in verdict.counted.findings if item.severity != Severity.INFO and item.rule != NODE_DRAIN_BLOCKED
    ]
    left = [
        item for item in verdict.diagnosis.findings if item.id in repair.findings and item.severity != Severity.INFO
    ]
    # A node that has a bad config already needs its own repair afterwards.
    faults = [item.summary for item in (*new, *left) if not item.names(kinds.NODE.name)]
    if faults or verdict.diagnosis.error:
        details = {key: value for key, value in repair.details.items() if key != SOURCE_CHANGE}
        note = (
            f"no files are offered, as preflight would not pass them: {listing(faults, 2) or verdict.diagnosis.error}"
        )
        return replace(repair, details=details, notes=(*repair.notes, note))
    nodes = disrupted(verdict.snapshot, verdict.impact)
    note = f"preflight passes the change at the source, which drains or reboots {count(len(nodes), 'node')}"
    return replace(repair, notes=(*repair.notes, note))

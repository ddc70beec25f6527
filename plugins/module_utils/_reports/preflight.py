"""Preflight's report: the usual one for the cluster as it would be, with what is new and what it costs."""

from __future__ import annotations

from collections.abc import Sequence

from .._kube.objects import Json
from .._mco.render.manifests import Manifest
from .._planning.plan import Plan
from .._subjects.preflight.verdicts import Verdict
from .report import build_report
from .verdict import failure_of

CHANGE, UPGRADE = "change", "upgrade"


def preflight_report(cluster: str, verdict: Verdict, plan: Plan, manifests: Sequence[Manifest]) -> Json:
    report = build_report(cluster, verdict.snapshot, verdict.diagnosis, plan)
    counted = {finding.id for finding in verdict.counted.findings}
    left_out = [item for item, why in verdict.not_judged]
    return {
        **report,
        "findings": [{**item, "new": bool(manifests) and item["id"] in counted} for item in report["findings"]],
        "impact": [item.as_json() for item in verdict.impact],
        "preflight": {
            "mode": CHANGE if manifests else UPGRADE,
            "judged": [_manifest_json(item) for item in manifests if item not in left_out],
            "not_judged": [{**_manifest_json(item), "why": why} for item, why in verdict.not_judged],
        },
    }


def _manifest_json(item: Manifest) -> Json:
    return {**item.ref.as_json(), "origin": item.origin, "delete": item.delete}


def is_change(report: Json) -> bool:
    return report.get("preflight", {}).get("mode") == CHANGE


def counted_findings(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if finding.get("new") or not is_change(report)]


def preflight_failure(report: Json, fail_on: str) -> str:
    purpose = "this change" if is_change(report) else "an upgrade"
    return failure_of({**report, "status": f"not cleared for {purpose}"}, fail_on, counted_findings(report))

"""Builds preflight's report: the usual one for the cluster as it would be, with what is new and what it costs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import cast

from .._kube.objects import Json, Ref
from .._mco.render.manifests import Manifest
from .._planning.plan import Plan
from .._subjects.preflight.verdicts import Verdict
from .report import build_report
from .report_types import (
    FindingJson,
    ImpactJson,
    ManifestJson,
    PreflightMode,
    Report,
    ReportData,
    as_report,
)
from .verdict import failure_of


def preflight_report(cluster: str, verdict: Verdict, plan: Plan, manifests: Sequence[Manifest]) -> Json:
    usual = as_report(build_report(cluster, verdict.snapshot, verdict.diagnosis, plan))
    counted = {finding.id for finding in verdict.counted.findings}
    left_out = {id(item) for item, why in verdict.not_judged}
    places = {item.ref: item for item in manifests if item.watched and item.line}
    report: Report = {
        **usual,
        "findings": [
            {**item, "new": bool(manifests) and item["id"] in counted, "locations": _locations(item, places)}
            for item in usual["findings"]
        ],
        "impact": [cast(ImpactJson, item.as_json()) for item in verdict.impact],
        "preflight": {
            "mode": PreflightMode.CHANGE if manifests else PreflightMode.UPGRADE,
            "judged": [_manifest_json(item) for item in manifests if id(item) not in left_out],
            "not_judged": [left_out_json(item, why) for item, why in verdict.not_judged],
        },
    }
    return dict(report)


def _manifest_json(item: Manifest) -> ManifestJson:
    known = {key: value for key, value in (("line", item.line), ("via", item.via)) if value}
    return cast(ManifestJson, {**item.ref.as_json(), "origin": item.origin, "delete": item.delete, **known})


def left_out_json(item: Manifest, why: str) -> ManifestJson:
    unrelated = not (item.watched or item.left_out)
    return {**_manifest_json(item), "why": why, "unopened": item.unopened, "unrelated": unrelated}


def _locations(finding: FindingJson, places: Mapping[Ref, Manifest]) -> list[ManifestJson]:
    refs = (Ref(item["kind"], item["name"], item.get("namespace", "")) for item in finding["objects"])
    return [_manifest_json(places[ref]) for ref in refs if ref in places]


def is_change(report: Report) -> bool:
    return "preflight" in report and report["preflight"]["mode"] == PreflightMode.CHANGE


def counted_findings(report: Report) -> list[FindingJson]:
    """The findings that decide the verdict: for a change, only those that it brings."""
    return [finding for finding in report["findings"] if finding.get("new") or not is_change(report)]


def preflight_failure(data: ReportData, fail_on: str) -> str:
    """The message that preflight fails with, or an empty string."""
    report = as_report(data)
    purpose = "this change" if is_change(report) else "an upgrade"
    return failure_of(report, fail_on, counted_findings(report), f"not cleared for {purpose}")

"""Builds the fleet's report: a summary of each cluster, and the clusters grouped by cause."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, cast

from ...module_utils._diagnosis.findings import Severity, Status
from ...module_utils._kube.objects import Json, timestamp
from ...module_utils._reports.report import SCHEMA_VERSION
from ...module_utils._reports.report_types import (
    FindingJson,
    RepairJson,
    ReportData,
    StepJson,
    as_report,
)
from .chains import chains_of
from .fleet_types import CauseJson, FleetReport, RepairOutcome, Summary
from .tables import is_quiet

WORST_FIRST = (Status.STUCK, Status.UNKNOWN, Status.AT_RISK, Status.PROGRESSING, Status.HEALTHY)
_MOST_LISTED = 40
# AWX passes a summary on as a variable of later jobs.
_MOST_BYTES = 512 * 1024


def summary_of(data: ReportData, host: str, outcome: str = RepairOutcome.NONE) -> Json:
    """The report less its bulk, so that its size does not grow with the cluster's."""
    report = as_report(data)
    summary: Summary = {
        **cast(Summary, report),
        "host": host,
        "outcome": RepairOutcome(outcome),
        "node_count": len(report["nodes"]),
        "pools": [{**pool, "conditions": []} for pool in report["pools"]],
        "nodes": [node for node in report["nodes"] if not is_quiet(node)][:_MOST_LISTED],
        "findings": [{**item, "objects": item["objects"][:_MOST_LISTED]} for item in report["findings"]],
        "plan": {**report["plan"], "repairs": list(map(_without_values, report["plan"]["repairs"]))},
    }
    if preflight := report.get("preflight"):
        summary["preflight"] = {**preflight, "judged": [], "not_judged": []}
    if run := report.get("run"):
        summary["run"] = {**run, "repairs": list(map(_without_values, run["repairs"]))}
    summary.pop("known", None)
    return _within_bounds(dict(summary))


def _within_bounds(summary: Json) -> Json:
    """The summary, with its longest lists and texts cut as far as its size demands. Causes stand first, and stay."""
    most = 1024
    while most > 1 and len(json.dumps(summary)) > _MOST_BYTES:
        most //= 2
        summary = {**_cut(summary, most), "shortened": True}
    return summary


def _cut(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(item, most) for key, item in value.items()}
    if isinstance(value, list):
        return [_cut(item, most) for item in value[:most]]
    return value[: 4096 + most] if type(value) is str else value


def _without_values(repair: RepairJson) -> RepairJson:
    steps: list[StepJson] = [
        {"op": step["op"], "description": step["description"], "objects": step["objects"]} for step in repair["steps"]
    ]
    return {**repair, "steps": steps, "details": {}}


def fleet_report(summaries: Iterable[ReportData], now: datetime) -> FleetReport:
    """Builds the fleet's report from summaries, as the ledger and the artifacts hold them."""
    clusters = sorted(
        cast(Iterable[Summary], summaries), key=lambda item: (WORST_FIRST.index(item["status"]), item["cluster"])
    )
    return {
        "schema_version": SCHEMA_VERSION,
        "generated_at": timestamp(now),
        "status": str(clusters[0]["status"] if clusters else Status.UNKNOWN),
        "counts": {status.value: sum(item["status"] == status for item in clusters) for status in WORST_FIRST},
        "causes": _causes(clusters),
        "clusters": clusters,
    }


def _causes(clusters: Sequence[Summary]) -> list[CauseJson]:
    """Groups the root causes by rule, gravest first, then most widespread. Each is as grave as its worst symptom."""
    by_rule: dict[str, CauseJson] = {}
    for cluster in clusters:
        for chain in chains_of(cluster):
            rule = chain[0]["rule"]
            cause = by_rule.setdefault(rule, {"rule": rule, "severity": Severity.WARNING, "clusters": [], "chains": []})
            cause["chains"].append({"cluster": cluster["cluster"], "findings": [item["id"] for item in chain]})
            if cluster["cluster"] not in cause["clusters"]:
                cause["clusters"].append(cluster["cluster"])
            if any(item["severity"] == Severity.CRITICAL for item in chain):
                cause["severity"] = Severity.CRITICAL
    return sorted(by_rule.values(), key=lambda item: (item["severity"] != Severity.CRITICAL, -len(item["clusters"])))


def chains_with(rule: str, fleet: FleetReport) -> list[tuple[Summary, list[FindingJson]]]:
    """Each chain that starts with this rule, and its cluster."""
    return [(item, chain) for item in fleet["clusters"] for chain in chains_of(item) if chain[0]["rule"] == rule]


def troubled(clusters: Iterable[Summary]) -> list[Summary]:
    """The clusters that need a person: the worst first, and among equals those with something new."""

    def place(cluster: Summary) -> tuple[int, bool]:
        changes = cluster.get("changes")
        return WORST_FIRST.index(cluster["status"]), not (changes and (changes["new"] or changes["lost"]))

    return sorted(filter(needs_a_person, clusters), key=place)


def needs_a_person(cluster: Summary) -> bool:
    return cluster["status"] not in (Status.HEALTHY, Status.PROGRESSING) or cluster["outcome"] == RepairOutcome.FAILED


def status_words(status: str) -> str:
    return status.replace("_", " ")


def tally(fleet: FleetReport) -> str:
    return ", ".join(f"{number} {status_words(status)}" for status, number in fleet["counts"].items() if number)

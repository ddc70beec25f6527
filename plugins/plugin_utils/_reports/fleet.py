"""The fleet's report: a summary of each cluster, and the clusters grouped by what ails them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime

from ...module_utils._base.text import count, listing
from ...module_utils._diagnosis.findings import Severity, Status
from ...module_utils._kube.objects import Json
from ...module_utils._reports.report import SCHEMA_VERSION, timestamp
from .chains import chains_of
from .screen import labelled
from .tables import is_quiet, one_line, table
from .wording import server_of

WORST_FIRST = (Status.STUCK, Status.UNKNOWN, Status.AT_RISK, Status.PROGRESSING, Status.HEALTHY)
# What remediate did with a cluster.
REPAIRED, ROLLING_OUT, FAILED, NOT_STARTED = "repaired", "rolling out", "failed", "not started"
_MOST_LISTED = 40


def summary_of(report: Json, host: str, outcome: str = "") -> Json:
    """The report less its bulk, so that its size does not grow with the cluster's."""
    run = report.get("run")
    return {
        **report,
        "host": host,
        "outcome": outcome,
        "node_count": len(report["nodes"]),
        "pools": [{**pool, "conditions": []} for pool in report["pools"]],
        "nodes": [node for node in report["nodes"] if not is_quiet(node)][:_MOST_LISTED],
        "findings": [{**item, "objects": item["objects"][:_MOST_LISTED]} for item in report["findings"]],
        "plan": _without_values(report["plan"]),
        **({"run": _without_values(run)} if run else {}),
    }


def _without_values(plan: Json) -> Json:
    def brief(step: Json) -> Json:
        return {key: value for key, value in step.items() if key not in ("before", "after")}

    repairs = [{**repair, "steps": list(map(brief, repair["steps"])), "details": {}} for repair in plan["repairs"]]
    return {**plan, "repairs": repairs}


def fleet_report(summaries: Iterable[Json], now: datetime) -> Json:
    clusters = sorted(summaries, key=lambda item: (WORST_FIRST.index(item["status"]), item["cluster"]))
    return {
        "schema_version": SCHEMA_VERSION,
        "generated_at": timestamp(now),
        "status": clusters[0]["status"] if clusters else Status.UNKNOWN,
        "counts": {status: sum(item["status"] == status for item in clusters) for status in WORST_FIRST},
        "causes": _causes(clusters),
        "clusters": clusters,
    }


def _causes(clusters: Sequence[Json]) -> list[Json]:
    """By rule: the gravest first, then the most widespread. A cause is as grave as its worst symptom."""
    by_rule: dict[str, Json] = {}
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


def chains_with(rule: str, fleet: Json) -> list[tuple[Json, list[Json]]]:
    """Each chain that starts with this rule, and its cluster."""
    return [(item, chain) for item in fleet["clusters"] for chain in chains_of(item) if chain[0]["rule"] == rule]


def status_words(status: str) -> str:
    return status.replace("_", " ")


def tally(fleet: Json) -> str:
    return ", ".join(f"{number} {status_words(status)}" for status, number in fleet["counts"].items() if number)


def fleet_screen(fleet: Json) -> str:
    clusters = fleet["clusters"]
    rows = [(item["cluster"], status_words(item["status"]), server_of(item)) for item in clusters]
    lines = [
        *table(("CLUSTER", "STATUS", "SERVER"), rows),
        "",
        labelled("FLEET", f"{count(len(clusters), 'cluster')}: {tally(fleet)}"),
    ]
    lines += [labelled("CAUSE", f"{item['rule']} on {listing(item['clusters'], 8)}") for item in fleet["causes"]]
    lines += [
        labelled("UNKNOWN", f"{item['cluster']}: {one_line(item['error'], 160)}") for item in clusters if item["error"]
    ]
    for label, outcome in (
        ("REPAIRED", REPAIRED),
        ("ROLLING", ROLLING_OUT),
        ("FAILED", FAILED),
        ("WAITING", NOT_STARTED),
    ):
        names = [item["cluster"] for item in clusters if item["outcome"] == outcome]
        lines += [labelled(label, listing(names, 8))] if names else []
    return "\n".join(lines)

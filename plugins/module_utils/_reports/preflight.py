"""Preflight's report: the usual one for the cluster as it would be, with what is new and what it costs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...plugin_utils._reports.next_command import Invocation
from ...plugin_utils._reports.screen import labelled, render_screen
from ...plugin_utils._reports.tables import short, table
from .._base.text import count, listing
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


def _is_change(report: Json) -> bool:
    return report.get("preflight", {}).get("mode") == CHANGE


def _counted(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if finding.get("new") or not _is_change(report)]


def preflight_failure(report: Json, fail_on: str) -> str:
    purpose = "this change" if _is_change(report) else "an upgrade"
    return failure_of({**report, "status": f"not cleared for {purpose}"}, fail_on, _counted(report))


def preflight_screen(report: Json, invocation: Invocation) -> str:
    if "preflight" not in report:
        return render_screen(report, invocation)
    rows = [_impact_row(item) for item in report["impact"] if item["nodes"] or _is_change(report)]
    costs = table(("POOL", "NODES", "ACTION", "WHY"), rows) if rows else []
    if not _is_change(report):
        parts = [
            [
                render_screen(report, invocation),
                labelled("JUDGED", "readiness to upgrade, since no manifest was given"),
            ],
            [labelled("PENDING", "these rollouts are due already"), *costs] if costs else [],
        ]
    else:
        # The pool and node tables are left out: they would show a state that does not exist.
        new = {**report, "pools": [], "nodes": [], "findings": _counted(report), "status": _word(report)}
        parts = [costs, [render_screen(new, invocation), *_context_lines(report)]]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _word(report: Json) -> str:
    if any(finding["severity"] != "info" and not finding["ignored"] for finding in _counted(report)):
        return "change brings new faults"
    return "change cannot be judged" if report["error"] else "change brings no new fault"


def _impact_row(item: Json) -> tuple[object, ...]:
    action = item["action"] + (" (once unpaused)" if item["paused"] and item["nodes"] else "")
    return item["pool"], item["nodes"], action, short(item["why"])


def _context_lines(report: Json) -> Iterator[str]:
    yield labelled("JUDGED", count(len(report["preflight"]["judged"]), "manifest"))
    for item in report["preflight"]["not_judged"]:
        yield labelled("LEFT OUT", f"{item['kind']}/{item['name']} in {item['origin']}: {item['why']}")
    for finding in report["findings"]:
        if not finding["new"] and finding["severity"] != "info":
            yield labelled("ALREADY", finding["summary"])
    if report["skipped"]:
        yield labelled(
            "SKIPPED", f"{listing(dict.fromkeys(item['rule'] for item in report['skipped']))} (see the report)"
        )

"""Renders preflight's screen: what a change costs, and the faults that it brings."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._base.text import count, listing, short
from ...module_utils._diagnosis.findings import Severity
from ...module_utils._reports.preflight import counted_findings, is_change
from ...module_utils._reports.report_types import (
    ImpactJson,
    Report,
    ReportData,
    as_report,
)
from .next_command import Invocation
from .screen import labelled, render_screen
from .tables import table
from .wording import place_of

_MOST_UNRELATED = 5


def preflight_screen(data: ReportData, invocation: Invocation) -> str:
    report = as_report(data)
    if "preflight" not in report:
        return render_screen(report, invocation)
    rows = [_impact_row(item) for item in report["impact"] if item["nodes"] or is_change(report)]
    costs = table(("POOL", "NODES", "ACTION", "WHY"), rows) if rows else []
    if not is_change(report):
        parts = [
            [
                render_screen(report, invocation),
                labelled("JUDGED", f"readiness to upgrade{_to_target(report)}, since no manifest was given"),
            ],
            [labelled("PENDING", "these rollouts are due already"), *costs] if costs else [],
        ]
    else:
        # The pool and node tables are left out: they would show a state that does not exist.
        new: Report = {**report, "pools": [], "nodes": [], "findings": counted_findings(report)}
        parts = [costs, [render_screen(new, invocation, _verdict_words(report)), *_context_lines(report)]]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _to_target(report: Report) -> str:
    version = report["preflight"].get("target_version")
    return f" to {version}" if version else ""


def _verdict_words(report: Report) -> str:
    if any(finding["severity"] != Severity.INFO and not finding["ignored"] for finding in counted_findings(report)):
        return "change brings new faults"
    return "change cannot be judged" if report["error"] else "change brings no new fault"


def _impact_row(item: ImpactJson) -> tuple[object, ...]:
    action = item["action"] + (" (once unpaused)" if item["paused"] and item["nodes"] else "")
    return item["pool"], item["nodes"], action, short(item["why"])


def _context_lines(report: Report) -> Iterator[str]:
    upgrade = f", with the upgrade{_to_target(report)} after it" if _to_target(report) else ""
    yield labelled("JUDGED", f"{count(len(report['preflight']['judged']), 'manifest')}, as a change{upgrade}")
    left_out = report["preflight"]["not_judged"]
    unrelated = [item["kind"] for item in left_out if item.get("unrelated")]
    folded = len(unrelated) > _MOST_UNRELATED
    for item in (item for item in left_out if not (folded and item.get("unrelated"))):
        label = "UNOPENED" if item.get("unopened") else "LEFT OUT"
        yield labelled(label, f"{item['kind']}/{item['name']} in {place_of(item)}: {item['why']}")
    if folded:
        yield labelled("LEFT OUT", f"{len(unrelated)} objects that change no node: {listing(dict.fromkeys(unrelated))}")
    for finding in report["findings"]:
        if not finding["new"] and finding["severity"] != Severity.INFO:
            yield labelled("ALREADY", finding["summary"])
    if report["skipped"]:
        yield labelled(
            "SKIPPED", f"{listing(dict.fromkeys(item['rule'] for item in report['skipped']))} (see the report)"
        )

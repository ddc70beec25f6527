"""Tells a health check's new findings from those that stand, and finds those that are resolved."""

from __future__ import annotations

from ...module_utils._diagnosis.findings import RUN_UNFINISHED, Severity
from ...module_utils._reports.preflight import is_change
from ...module_utils._reports.report_types import ChangesJson, FindingJson, KnownFindingJson, KnownJson, Report
from ...module_utils._subjects.nodes.disk_rules import NODE_CONFIG_DRIFT

_WORST_FIRST = list(Severity)


def known_in(report: Report) -> KnownJson | None:
    """What an earlier report knew of its cluster. One of a change that was only judged knew nothing."""
    if "known" in report or is_change(report):
        return report.get("known")
    return _known(report, [_entry(finding, report, report["observed_at"]) for finding in report["findings"]])


def with_changes(report: Report, before: KnownJson | None) -> Report:
    if before and report["cluster_id"] and before["cluster_id"] not in ("", report["cluster_id"]):
        # Another cluster now has this name.
        before = None
    earlier = {item["id"]: item for item in before["findings"]} if before else {}
    now = [
        _entry(item, report, earlier[item["id"]]["first_seen"] if item["id"] in earlier else report["observed_at"])
        for item in report["findings"]
    ]
    present = {item["id"] for item in now}
    gone = [item for item in earlier.values() if item["id"] not in present]
    unseen = [item for item in gone if _may_still_stand(item, report)]
    resolved = [item for item in gone if item not in unseen and not item["ignored"]]
    new = dict.fromkeys(item["id"] for item in now if not item["ignored"] and _is_news(item, earlier.get(item["id"])))
    was_unread = bool(before and before["error"])
    changes: ChangesJson = {
        "new": list(new),
        "resolved": [item["id"] for item in resolved],
        "resolved_summaries": [item["summary"] for item in resolved],
        "since": before["observed_at"] if before else None,
        "lost": bool(report["error"]) and not was_unread,
        "regained": was_unread and not report["error"],
    }
    known = _known(report, [*now, *unseen])
    known["cluster_id"] = known["cluster_id"] or (before["cluster_id"] if before else "")
    findings: list[FindingJson] = [
        {**finding, "new": finding["id"] in new, "first_seen": entry["first_seen"]}
        for finding, entry in zip(report["findings"], now)
    ]
    return {**report, "findings": findings, "changes": changes, "known": known}


def _known(report: Report, findings: list[KnownFindingJson]) -> KnownJson:
    return {
        "cluster_id": report["cluster_id"],
        "observed_at": report["observed_at"],
        "error": report["error"],
        "findings": findings,
    }


def _entry(finding: FindingJson, report: Report, first_seen: str) -> KnownFindingJson:
    # A user who may not list the journals sees an unfinished run by its marks, and that gap only once they are gone.
    by_marks = finding["rule"] == RUN_UNFINISHED and bool(finding["pools"])
    return {
        "id": finding["id"],
        "rule": finding["rule"],
        "severity": finding["severity"],
        "summary": finding["summary"],
        "first_seen": first_seen,
        "ignored": finding["ignored"],
        "rule_skipped": by_marks or _is_skipped(finding["rule"], report),
        "drift_checked": bool(report.get("drift_checked")) and finding["rule"] == NODE_CONFIG_DRIFT,
    }


def _is_skipped(rule: str, report: Report) -> bool:
    return any(item["rule"] == rule for item in report["skipped"])


def _is_news(item: KnownFindingJson, earlier: KnownFindingJson | None) -> bool:
    """A finding that has grown graver is news again."""
    return earlier is None or _WORST_FIRST.index(item["severity"]) < _WORST_FIRST.index(earlier["severity"])


def _may_still_stand(item: KnownFindingJson, report: Report) -> bool:
    newly_skipped = _is_skipped(item["rule"], report) and not item["rule_skipped"]
    return bool(report["error"]) or newly_skipped or (item["drift_checked"] and not report.get("drift_checked"))

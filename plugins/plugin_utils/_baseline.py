"""Compares a report with the one that an earlier health check left in a folder."""

from __future__ import annotations

from ..module_utils._base.errors import InputError
from ..module_utils._kube.objects import Json
from ..module_utils._reports.report_types import ReportData, as_report
from ._publishing import read_json
from ._reports.changes import known_in, with_changes


def against_baseline(data: ReportData, folder: str) -> Json:
    """The report with its `changes`. Without an earlier report that can be read, every finding is new."""
    report = as_report(data)
    try:
        earlier = read_json(folder, f"{report['cluster']}.json")
        return dict(with_changes(report, known_in(as_report(earlier)) if earlier else None))
    except (InputError, KeyError, TypeError, ValueError) as error:
        why = str(error) if isinstance(error, InputError) else f"its file in {folder} is no report"
        notes = [*report.get("notes", ()), f"every finding counts as new, as the baseline cannot be used: {why}"]
        return dict(with_changes({**report, "notes": notes}, None))

"""Decides whether a report fails its task, by mco_fail_on."""

from __future__ import annotations

from collections.abc import Sequence

from .._diagnosis.findings import Severity
from .report_types import (
    FindingJson,
    ReportData,
    as_report,
)

FAILING = {"critical": (Severity.CRITICAL,), "warning": (Severity.CRITICAL, Severity.WARNING), "never": ()}


def failure_of(data: ReportData, fail_on: str, findings: Sequence[FindingJson] | None = None, state: str = "") -> str:
    """The message to fail with, or "".

    `findings` are the ones that count: all of the report's by default. `state` is said in place of the status.
    """
    report = as_report(data)
    counted = report["findings"] if findings is None else findings
    failing = [item for item in counted if item["severity"] in FAILING[fail_on] and not item["ignored"]]
    if fail_on == "never" or not (failing or report["error"]):
        return ""
    causes = [item["summary"] for item in failing if not item["caused_by"]] or [item["summary"] for item in failing]
    holds = [hold for repair in report["plan"]["repairs"] for hold in repair["holds"]]
    variables = ", ".join(dict.fromkeys(hold["variable"] for hold in holds if hold["variable"]))
    reasons = [report["error"], *causes[:3], f"repairs wait for {variables}" if variables else ""]
    return f"{report['cluster']} is {state or report['status']}: {'; '.join(filter(None, reasons))}"

"""The types of a cluster's summary and of the fleet's report. docs/fleet.schema.json states the same keys."""

from __future__ import annotations

from typing import TypedDict

from ...module_utils._base.enums import TextEnum
from ...module_utils._diagnosis.findings import Severity
from ...module_utils._reports.report_types import Report


class RepairOutcome(TextEnum):
    """What remediate did with a cluster."""

    NONE = ""
    REPAIRED = "repaired"
    ROLLING_OUT = "rolling out"
    FAILED = "failed"
    NOT_STARTED = "not started"


class _SummaryKeys(Report):
    host: str
    outcome: RepairOutcome
    node_count: int


class Summary(_SummaryKeys, total=False):
    # Its longest lists were cut.
    shortened: bool
    # It is from an earlier run, since this one left its host out.
    earlier: bool


class ChainJson(TypedDict):
    cluster: str
    findings: list[str]


class CauseJson(TypedDict):
    rule: str
    severity: Severity
    clusters: list[str]
    chains: list[ChainJson]


class FleetReport(TypedDict):
    schema_version: int
    generated_at: str
    # These two go into a task's result unscrubbed, and Ansible takes no enums: they hold the values of Status.
    status: str
    counts: dict[str, int]
    causes: list[CauseJson]
    clusters: list[Summary]

"""Groups a report's findings into chains, each from one cause to its symptoms."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._diagnosis.findings import Severity
from ...module_utils._reports.report_types import (
    FindingJson,
    RepairJson,
    Report,
)


def serious_findings(report: Report) -> list[FindingJson]:
    return [
        finding for finding in report["findings"] if not finding["ignored"] and finding["severity"] != Severity.INFO
    ]


def chains_of(report: Report) -> list[list[FindingJson]]:
    serious = serious_findings(report)
    ids = {finding["id"] for finding in serious}
    return [_with_symptoms(cause, serious) for cause in serious if ids.isdisjoint(cause["caused_by"])]


def repairs_of(chain: Sequence[FindingJson], report: Report) -> list[RepairJson]:
    ids = {finding["id"] for finding in chain}
    return [repair for repair in report["plan"]["repairs"] if not ids.isdisjoint(repair["findings"])]


def held_findings(report: Report) -> set[str]:
    """The ids of the findings that have a held repair."""
    return {name for repair in report["plan"]["repairs"] if repair["held"] for name in repair["findings"]}


def advice_of(chain: Sequence[FindingJson], report: Report, always: bool = False) -> list[str]:
    """The advice of each finding with a held repair, and of a cause with no repair."""
    cause, held = chain[0], held_findings(report)
    unrepaired = always or not repairs_of([cause], report)
    advised = [item for item in chain if item["id"] in held or (item is cause and unrepaired)]
    return list(dict.fromkeys(item["advice"] for item in advised if item["advice"]))


def _with_symptoms(cause: FindingJson, serious: Sequence[FindingJson]) -> list[FindingJson]:
    """The cause and all that follows from it. Findings come causes first, so one pass is enough."""
    chain = [cause]
    for finding in serious:
        if any(known["id"] in finding["caused_by"] for known in chain):
            chain.append(finding)
    return chain

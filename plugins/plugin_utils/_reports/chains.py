"""Groups a report's findings into chains, each from one cause to its symptoms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...module_utils._diagnosis.findings import Severity
from ...module_utils._reports.report_types import (
    CommandJson,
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
    effects: dict[str, list[int]] = {}
    for position, finding in enumerate(serious):
        for name in finding["caused_by"]:
            effects.setdefault(name, []).append(position)
    return [_with_symptoms(cause, effects, serious) for cause in serious if ids.isdisjoint(cause["caused_by"])]


def repairs_of(chain: Sequence[FindingJson], report: Report) -> list[RepairJson]:
    ids = {finding["id"] for finding in chain}
    return [repair for repair in report["plan"]["repairs"] if not ids.isdisjoint(repair["findings"])]


def commands_of(chain: Sequence[FindingJson], report: Report) -> list[CommandJson]:
    """The NEXT commands for the chain's repairs."""
    ids = {repair["id"] for repair in repairs_of(chain, report)}
    return [command for command in report.get("next", ()) if not ids.isdisjoint(command["repairs"])]


def held_findings(report: Report) -> set[str]:
    """The ids of the findings that have a held repair."""
    return {name for repair in report["plan"]["repairs"] if repair["held"] for name in repair["findings"]}


def advice_of(chain: Sequence[FindingJson], report: Report, always: bool = False) -> list[str]:
    """The advice of each finding with a held repair, and of a cause with no repair."""
    cause, held = chain[0], held_findings(report)
    unrepaired = always or not repairs_of([cause], report)
    advised = [item for item in chain if item["id"] in held or (item is cause and unrepaired)]
    return list(dict.fromkeys(item["advice"] for item in advised if item["advice"]))


def _with_symptoms(
    cause: FindingJson, effects: Mapping[str, list[int]], serious: Sequence[FindingJson]
) -> list[FindingJson]:
    """The cause and all that follows from it, in the report's order."""
    found: set[int] = set()
    waiting = [cause["id"]]
    while waiting:
        fresh = set(effects.get(waiting.pop(), ())) - found
        found |= fresh
        waiting += [serious[position]["id"] for position in fresh]
    return [cause, *(serious[position] for position in sorted(found))]

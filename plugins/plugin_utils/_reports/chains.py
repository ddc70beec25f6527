"""A report's findings as chains, each from one cause to its symptoms."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._kube.objects import Json


def serious_findings(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if not finding["ignored"] and finding["severity"] != "info"]


def chains_of(report: Json) -> list[list[Json]]:
    serious = serious_findings(report)
    ids = {finding["id"] for finding in serious}
    return [_with_symptoms(cause, serious) for cause in serious if ids.isdisjoint(cause["caused_by"])]


def repairs_of(chain: Sequence[Json], report: Json) -> list[Json]:
    ids = {finding["id"] for finding in chain}
    return [repair for repair in report["plan"]["repairs"] if not ids.isdisjoint(repair["findings"])]


def held_findings(report: Json) -> set[str]:
    """The ids of the findings that have a held repair."""
    return {name for repair in report["plan"]["repairs"] if repair["held"] for name in repair["findings"]}


def advice_of(chain: Sequence[Json], report: Json, always: bool = False) -> list[str]:
    """The advice of each finding with a held repair, and of a cause with no repair."""
    cause, held = chain[0], held_findings(report)
    unrepaired = always or not repairs_of([cause], report)
    advised = [item for item in chain if item["id"] in held or (item is cause and unrepaired)]
    return list(dict.fromkeys(item["advice"] for item in advised if item["advice"]))


def _with_symptoms(cause: Json, serious: Sequence[Json]) -> list[Json]:
    """Findings come causes first, so one pass finds the symptoms of symptoms too."""
    chain = [cause]
    for finding in serious:
        if any(known["id"] in finding["caused_by"] for known in chain):
            chain.append(finding)
    return chain

"""A report's findings as chains, each from one cause to its symptoms."""

from __future__ import annotations

from collections.abc import Sequence

from .._model.objects import Json


def serious_findings(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if not finding["ignored"] and finding["severity"] != "info"]


def chains_of(report: Json) -> list[list[Json]]:
    serious = serious_findings(report)
    ids = {finding["id"] for finding in serious}
    return [_with_symptoms(cause, serious) for cause in serious if ids.isdisjoint(cause["caused_by"])]


def repairs_of(chain: Sequence[Json], report: Json) -> list[Json]:
    ids = {finding["id"] for finding in chain}
    return [repair for repair in report["plan"]["repairs"] if not ids.isdisjoint(repair["findings"])]


def _with_symptoms(cause: Json, serious: Sequence[Json]) -> list[Json]:
    """Findings come causes first, so one pass finds the symptoms of symptoms too."""
    chain = [cause]
    for finding in serious:
        if any(known["id"] in finding["caused_by"] for known in chain):
            chain.append(finding)
    return chain

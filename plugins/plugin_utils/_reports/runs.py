"""Renders the screens of `undo`."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._base.text import listing
from ...module_utils._kube.objects import Json
from .screen import labelled
from .tables import one_line, table


def run_table(runs: Sequence[Json]) -> list[str]:
    if not runs:
        return ["No run is recorded in this cluster."]
    rows = [(run["id"], run["started"], _state(run), one_line("; ".join(run["repairs"]), 200)) for run in runs]
    return [*table(("RUN", "STARTED", "STATE", "REPAIRS"), rows), "", "To revert one, add -e mco_run_id=<RUN>."]


def _state(run: Json) -> str:
    return f"undone by {listing(run['undone_by'])}" if run["undone_by"] else run["state"]


def not_undone_lines(result: Json) -> list[str]:
    idle = not result["changed"] and not result["report"]["plan"]["repairs"] and not result.get("failed")
    lines = [labelled("NOTE", "nothing of that run is left to revert")] if idle else []
    stays = [*result["not_undone"], "reboots, OS changes and node annotations are never undone"]
    return lines + [labelled("STAYS", text) for text in stays]

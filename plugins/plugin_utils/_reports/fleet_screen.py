"""Renders the fleet's screen. For a large fleet it stands in for the clusters' own screens."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils._base.text import count, listing
from .chains import chains_of
from .fleet import needs_a_person, status_words, tally, troubled
from .fleet_types import FleetReport, RepairOutcome, Summary
from .screen import labelled
from .tables import one_line, table
from .wording import age_of, cause_of, fleet_notes, news_words, server_of

# Up to this many clusters, a health check shows each its own screen.
MOST_SCREENS = 5
_MOST_ROWS, _MOST_COMMANDS = 40, 10
_OUTCOMES = {
    "REPAIRED": RepairOutcome.REPAIRED,
    "ROLLING": RepairOutcome.ROLLING_OUT,
    "FAILED": RepairOutcome.FAILED,
    "WAITING": RepairOutcome.NOT_STARTED,
}


def fleet_screen(fleet: FleetReport) -> str:
    clusters = fleet["clusters"]
    is_large = len(clusters) > MOST_SCREENS
    rows = [(item["cluster"], status_words(item["status"]), server_of(item)) for item in clusters]
    lines = _troubled_table(clusters) if is_large else table(("CLUSTER", "STATUS", "SERVER"), rows)
    lines += ["", labelled("FLEET", f"{count(len(clusters), 'cluster')}: {tally(fleet)}")]
    lines += [labelled("CAUSE", f"{item['rule']} on {listing(item['clusters'], 8)}") for item in fleet["causes"]]
    unread = [] if is_large else [item for item in clusters if item["error"]]
    lines += [labelled("UNKNOWN", f"{item['cluster']}: {one_line(item['error'], 160)}") for item in unread]
    named = {
        "NEW": [item for item in clusters if "changes" in item and item["changes"]["new"]],
        "RESOLVED": [item for item in clusters if "changes" in item and item["changes"]["resolved"]],
        "REJECTED": [item for item in clusters if "preflight" in item and not item["preflight"].get("passed")],
        **{label: [item for item in clusters if item["outcome"] == outcome] for label, outcome in _OUTCOMES.items()},
    }
    lines += [labelled("NOTE", note) for note in fleet_notes(clusters)]
    lines += [
        labelled(label, listing((item["cluster"] for item in items), 8)) for label, items in named.items() if items
    ]
    return "\n".join([*lines, *(_next_lines(clusters) if is_large else ())])


def _troubled_table(clusters: Sequence[Summary]) -> list[str]:
    listed = troubled(clusters)
    rows = [
        (
            item["cluster"],
            status_words(item["status"]),
            age_of(chains[0], item) if (chains := chains_of(item)) else "",
            news_words(item),
            server_of(item),
            one_line(cause_of(item), 100),
        )
        for item in listed[:_MOST_ROWS]
    ]
    more = [f"(and {len(listed) - len(rows)} more, which the fleet's report lists)"] if listed[_MOST_ROWS:] else []
    return [*table(("CLUSTER", "STATUS", "AGE", "NEW", "SERVER", "CAUSE"), rows), *more] if rows else []


def _next_lines(clusters: Sequence[Summary]) -> Iterator[str]:
    for command in [item["next"][0] for item in troubled(clusters) if item.get("next")][:_MOST_COMMANDS]:
        yield f"{'NEXT':<9}{command['command']}"
        yield from [labelled("", f"! {command['warning']}")] if command["warning"] else ()
    if any(map(needs_a_person, clusters)):
        yield labelled("MORE", "-l CLUSTER shows one cluster's whole screen, and -v those of all")

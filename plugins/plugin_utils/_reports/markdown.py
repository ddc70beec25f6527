"""Renders a report on one cluster or many as Markdown, for tickets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ...module_utils._base.text import short
from ...module_utils._diagnosis.findings import Status
from ...module_utils._reports.report_types import (
    FindingJson,
    PoolJson,
)
from . import wording
from .chains import advice_of, commands_of, repairs_of
from .fleet import chains_with, status_words, tally
from .fleet_types import CauseJson, FleetReport, Summary
from .tables import one_line

# An underscore inside a word is no emphasis. "@" would notify a person, and "://" would make a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#!@$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")


def render_markdown(fleet: FleetReport, title: str) -> str:
    clusters = fleet["clusters"]
    overview = [
        (
            item["cluster"],
            status_words(item["status"]),
            item["version"],
            _pools(item),
            wording.plan_line(item),
            wording.server_of(item),
        )
        for item in clusters
    ]
    blocks = [
        f"# Machine Config Operator: {_text(title)}",
        f"{tally(fleet).capitalize()}, as of {fleet['generated_at']}.",
        _table(("Cluster", "Status", "Version", "Nodes updated", "Plan", "Server"), overview),
        "\n".join(_item("Note", note) for note in wording.fleet_notes(clusters) if len(clusters) > 1),
        *(block for cause in fleet["causes"] for block in _cause(cause, fleet)),
        *(
            block
            for item in clusters
            if item["status"] != Status.HEALTHY or len(clusters) == 1 or wording.resolved_lines(item)
            for block in _cluster(item)
        ),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(value: object) -> str:
    return _escaped(one_line(str(value)))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _item(label: str, text: str, depth: int = 0) -> str:
    return f"{'  ' * depth}- **{label}:** {_text(text)}"


def _item_with_code(label: str, text: str, depth: int = 0) -> str:
    """For our own advice, whose commands stand between backticks."""
    parts = (_code(part) if is_code else _escaped(part) for part, is_code in wording.code_spans(one_line(text)))
    return f"{'  ' * depth}- **{label}:** {''.join(parts)}"


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = [[_text(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body)) if body else ""


def _pools(cluster: Summary) -> str:
    def progress(pool: PoolJson) -> str:
        updated = f"{pool['name']} {pool['updated_machine_count']}/{pool['machine_count']}"
        return f"{updated} {wording.pool_condition(pool, cluster)}".strip()

    return ", ".join(map(progress, cluster["pools"]))


def _cause(cause: CauseJson, fleet: FleetReport) -> Iterator[str]:
    yield f"## {_text(cause['rule'])} ({cause['severity']})"
    for cluster, chain in chains_with(cause["rule"], fleet):
        yield f"### {_text(cluster['cluster'])}"
        yield "\n".join(_chain(chain, cluster))


def _chain(chain: Sequence[FindingJson], cluster: Summary) -> Iterator[str]:
    cause = chain[0]
    yield _item("Cause", short(cause["summary"]))
    if standing := wording.standing_words(chain, cluster):
        yield _item("Seen", standing, 1)
    yield from (_item("Where", wording.place_of(item), 1) for item in cause.get("locations", ()))
    yield from (_item("Proof", short(proof), 1) for proof in cause["evidence"])
    yield from (_item("Symptom", short(symptom["summary"]), 1) for symptom in chain[1:])
    warnings = (("Impact", cause["impact"]), ("Do not", cause["do_not"]))
    yield from (_item_with_code(label, text) for label, text in warnings if text)
    yield from (_item_with_code("Advice", advice) for advice in advice_of(chain, cluster, always=True))
    for repair in repairs_of(chain, cluster):
        yield _item("Held" if repair["held"] else "Repair", wording.repair_line(repair))
        yield from (_item("Step", short(step["description"]), 1) for step in repair["steps"])
        yield from (_item_with_code("Note", short(note), 1) for note in repair["notes"])
        yield from (_item_with_code("Because", wording.hold_line(hold), 1) for hold in repair["holds"])
    for command in commands_of(chain, cluster):
        yield f"- **Next:** {_code(command['command'].replace(chr(10), ' '))}"
        yield from [_item("Warning", command["warning"], 1)] if command["warning"] else ()


def _fact(label: str, text: str) -> str:
    return _item_with_code(label, text) if label == "Advice" else _item(label, text)


def _cluster(cluster: Summary) -> Iterator[str]:
    yield f"## Cluster {_text(cluster['cluster'])}"
    error = [_item("Error", cluster["error"])] if cluster["error"] else []
    yield "\n".join([*error, *(_fact(label, text) for label, text in wording.facts(cluster))])
    if "history" in cluster:
        rollouts = cluster["history"]
        rows = (
            (wording.time_words(item), item["pool"], wording.cost_words(item), "; ".join(wording.source_lines(item)))
            for item in rollouts
        )
        yield _table(("Time", "Pool", "Cost", "Change"), rows)
        yield "\n".join(_item("Limit", limit) for limit in cluster["history_limits"])
    yield _table(wording.IMPACT_HEADER, map(wording.impact_cells, cluster.get("impact", ())))
    yield _table(wording.NODE_HEADER, map(wording.node_cells, cluster["nodes"]))

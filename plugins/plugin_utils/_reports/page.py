"""A report on one cluster or many as a single HTML page, with no script and nothing to fetch."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...module_utils._base.text import count, short
from ...module_utils._kube.objects import Json
from . import wording
from .chains import advice_of, repairs_of
from .fleet import chains_with, status_words
from .page_style import STYLE

_MOST_POOL_COLUMNS = 4
_HEAD = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    f"<style>{STYLE}</style>"
)


class _Markup(str):
    """Only `_tag` makes these. Every other value is escaped."""

    __slots__ = ()


def _tag(selector: str, *children: object, **attributes: str) -> _Markup:
    """`selector` is the element's name and its classes, as in "div.cause.critical"."""
    name, *classes = selector.split(".")
    attributes = {"class": " ".join(classes), **attributes}
    stated = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items() if value)
    inner = "".join(child if isinstance(child, _Markup) else html.escape(str(child)) for child in children)
    return _Markup(f"<{name}{stated}>{inner}</{name}>")


def render_page(fleet: Json, title: str) -> str:
    clusters = fleet["clusters"]
    counts = [_badge(status, f"{number} ") for status, number in fleet["counts"].items() if number]
    body = _tag(
        "body",
        _tag(
            "header",
            _tag("div", _tag("p.quiet", f"Machine Config Operator, {fleet['generated_at']}"), _tag("h1", title)),
            _tag("p.counts", *counts),
        ),
        _tag("div.card", _overview(clusters)),
        _tag("h2", "Causes") if fleet["causes"] else "",
        *(_cause(cause, fleet) for cause in fleet["causes"]),
        _tag("h2", "Details"),
        *(_details(cluster, number, len(clusters) == 1) for number, cluster in enumerate(clusters)),
    )
    return f"{_HEAD}{_tag('title', f'Machine Config Operator: {title}')}</head>{body}</html>\n"


def _badge(status: str, prefix: str = "") -> _Markup:
    return _tag(f"span.badge.{status}", prefix + status_words(status))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = [_tag("tr", *(_tag("td", cell) for cell in row)) for row in rows]
    return _tag("table", _header_row(header), *body) if body else ""


def _header_row(header: Sequence[str]) -> _Markup:
    return _tag("tr", *(_tag("th", name, scope="col") for name in header))


def _overview(clusters: Sequence[Json]) -> _Markup:
    """The commonest pools get a column each, and the rest share one."""
    used = Counter(pool["name"] for cluster in clusters for pool in cluster["pools"])
    columns = sorted(used, key=lambda name: (name != "master", -used[name], name))[:_MOST_POOL_COLUMNS]
    others = ["other pools"] if len(used) != len(columns) else []
    rows = []
    for number, cluster in enumerate(clusters):
        pools = {pool["name"]: pool for pool in cluster["pools"]}
        cells = [_tag("td", _rollout(pools.pop(name), cluster) if name in pools else "") for name in columns]
        cells += [_tag("td", *(_rollout(pool, cluster, f"{name} ") for name, pool in pools.items()))] * len(others)
        cells.append(_tag("td.quiet", wording.plan_line(cluster)))
        if cluster["status"] == "unknown":
            cells = [_tag("td.quiet", cluster["error"], colspan=str(len(cells)))]
        link = _tag("a", cluster["cluster"], href=f"#cluster-{number}")
        name = _tag("th", link, _tag("div.quiet.server", wording.server_of(cluster)), scope="row")
        rows.append(_tag("tr", name, _tag("td", _badge(cluster["status"])), _tag("td", cluster["version"]), *cells))
    return _tag("table.overview", _header_row(["Cluster", "Status", "Version", *columns, *others, "Plan"]), *rows)


def _rollout(pool: Json, cluster: Json, prefix: str = "") -> _Markup:
    total, updated = pool["machine_count"], pool["updated_machine_count"]
    degraded = min(pool["degraded_machine_count"], total)
    done = min(updated, total - degraded)
    moving = min(max(0, pool["unavailable_machine_count"] - degraded), total - degraded - done)
    condition = wording.pool_condition(pool, cluster)
    shares = {"done": done, "broken" if condition == "stuck" else "moving": moving, "degraded": degraded}
    bar = [_tag(f"i.{kind}", style=f"width:{100 * share / total:.1f}%") for kind, share in shares.items() if share > 0]
    return _tag(
        "div.rollout",
        _tag("div.bar", *bar, title=f"{updated} of {total} updated, {degraded} degraded"),
        f"{prefix}{updated}/{total} ",
        _tag(f"b.{condition}", condition) if condition else "",
    )


def _cause(cause: Json, fleet: Json) -> _Markup:
    extent = f"{cause['severity']}, {count(len(cause['clusters']), 'cluster')}"
    return _tag(
        f"section.card.cause.{cause['severity']}",
        _tag("h3", _tag("code", cause["rule"]), " ", _tag("span.quiet", extent)),
        *(
            _tag("div.chain", _tag("h4", cluster["cluster"]), _tag("dl", *_chain(chain, cluster)))
            for cluster, chain in chains_with(cause["rule"], fleet)
        ),
    )


def _entry(label: str, *content: object) -> Iterator[_Markup]:
    yield from (_tag("dt", label), _tag("dd", *content))


def _folded(summary: str, lines: Sequence[str]) -> _Markup:
    return _tag("details", _tag("summary", summary), _tag("ul", *(_tag("li", short(line)) for line in lines)))


def _chain(chain: Sequence[Json], cluster: Json) -> Iterator[_Markup]:
    cause = chain[0]
    symptoms = [_tag("p.symptom", short(symptom["summary"])) for symptom in chain[1:]]
    yield from _entry("Cause", _tag("strong", short(cause["summary"])), *symptoms)
    if cause["do_not"]:
        yield from _entry("Do not", cause["do_not"])
    for repair in repairs_of(chain, cluster):
        holds = list(map(wording.hold_line, repair["holds"]))
        lines = [*(step["description"] for step in repair["steps"]), *repair["notes"], *holds[1:]]
        yield from _entry(
            "Held" if repair["held"] else "Repair",
            _folded(wording.repair_line(repair), lines) if lines else wording.repair_line(repair),
            *(_tag("p.hold", hold) for hold in holds[:1]),
        )
    for advice in advice_of(chain, cluster):
        yield from _entry("Advice", advice)
    proof = list(filter(None, [*cause["evidence"], cause["impact"]]))
    if proof:
        yield from _entry("", _folded("Proof and impact", proof))


def _details(cluster: Json, number: int, unfolded: bool) -> _Markup:
    facts = [*([("Error", cluster["error"])] if cluster["error"] else []), *wording.facts(cluster)]
    size = count(cluster["node_count"], "node") if cluster["node_count"] else ""
    return _tag(
        "details.card",
        _tag("summary", _tag("strong", cluster["cluster"]), " ", _badge(cluster["status"]), " ", size),
        # A link to an element inside unfolds the whole.
        _tag("dl", *(part for fact in facts for part in _entry(*fact)), id=f"cluster-{number}"),
        _table(wording.IMPACT_HEADER, map(wording.impact_cells, cluster.get("impact", ()))),
        _table(wording.NODE_HEADER, map(wording.node_cells, cluster["nodes"])),
        open="open" if unfolded else "",
    )

"""The pool and node tables that operators otherwise watch with two `oc` commands."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._base.text import count, short
from ...module_utils._kube.objects import Json

# Beyond this many nodes, only those that need a look are listed.
_ALL_NODES_UP_TO = 12
_MOST_NODES = 40


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in cells]


def one_line(text: str, most: int = 0) -> str:
    """Cluster text must not be able to start a line of its own, such as a forged NEXT."""
    line = " ".join(text.split())
    return line[: most - 3] + "..." if most and len(line) > most else line


def pool_table(pools: Sequence[Json]) -> list[str]:
    header = ("POOL", "TARGET", "STATE", "NODES", "READY", "UPDATED", "DEGRADED")
    counts = ("machine_count", "ready_machine_count", "updated_machine_count", "degraded_machine_count")
    rows = [
        (pool["name"], short(pool["target_config"]) or "-", _pool_state(pool), *(pool[key] for key in counts))
        for pool in pools
    ]
    return table(header, rows) if rows else []


def node_table(nodes: Sequence[Json]) -> list[str]:
    shown = nodes if len(nodes) <= _ALL_NODES_UP_TO else [node for node in nodes if not is_quiet(node)][:_MOST_NODES]
    rows = [
        (
            node["name"],
            node["pool"] or "-",
            node_state(node),
            short(node["current_config"]) or "-",
            "=" if node["desired_config"] == node["current_config"] else short(node["desired_config"]) or "-",
            "" if node["state"] == "Done" else one_line(short(node["reason"]), 110),
        )
        for node in shown
    ]
    lines = table(("NODE", "POOL", "STATE", "CURRENT", "DESIRED", "REASON"), rows) if rows else []
    hidden = len(nodes) - len(shown)
    state = "not listed" if len(shown) == _MOST_NODES else "Done and Ready"
    return [*lines, f"({count(hidden, 'node')} {state})"] if hidden else lines


def _pool_state(pool: Json) -> str:
    return ",".join(name.capitalize() for name in ("updated", "updating", "degraded", "paused") if pool[name]) or "-"


def node_state(node: Json) -> str:
    return ",".join(
        filter(None, (node["state"] or "-", "" if node["ready"] else "NotReady", "Cordoned" * node["cordoned"]))
    )


def is_quiet(node: Json) -> bool:
    return node_state(node) == "Done" and node["current_config"] == node["desired_config"]

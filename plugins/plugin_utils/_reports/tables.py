"""Renders the pool and node tables that operators otherwise watch with two `oc` commands."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._base.text import count, short
from ...module_utils._mco.nodes import DONE
from ...module_utils._reports.report_types import (
    NodeJson,
    PoolJson,
)

# Beyond this many nodes, only those that need a look are listed.
_ALL_NODES_UP_TO = 12
_MOST_NODES = 40


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in cells]


def one_line(text: str, most: int = 0) -> str:
    """Joins a text into one line of at most `most` characters, so that cluster text cannot forge a line like NEXT."""
    line = " ".join(text.split())
    return line[: most - 3] + "..." if most and len(line) > most else line


def pool_table(pools: Sequence[PoolJson]) -> list[str]:
    header = ("POOL", "TARGET", "STATE", "NODES", "READY", "UPDATED", "DEGRADED")
    rows = [
        (
            pool["name"],
            short(pool["target_config"]) or "-",
            _pool_state(pool),
            pool["machine_count"],
            pool["ready_machine_count"],
            pool["updated_machine_count"],
            pool["degraded_machine_count"],
        )
        for pool in pools
    ]
    return table(header, rows) if rows else []


def node_table(nodes: Sequence[NodeJson]) -> list[str]:
    shown = nodes if len(nodes) <= _ALL_NODES_UP_TO else [node for node in nodes if not is_quiet(node)][:_MOST_NODES]
    rows = [
        (
            node["name"],
            node["pool"] or "-",
            node_state(node),
            short(node["current_config"]) or "-",
            "=" if node["desired_config"] == node["current_config"] else short(node["desired_config"]) or "-",
            "" if node["state"] == DONE else one_line(short(node["reason"]), 110),
        )
        for node in shown
    ]
    lines = table(("NODE", "POOL", "STATE", "CURRENT", "DESIRED", "REASON"), rows) if rows else []
    hidden = len(nodes) - len(shown)
    state = "not listed" if len(shown) == _MOST_NODES else "Done and Ready"
    return [*lines, f"({count(hidden, 'node')} {state})"] if hidden else lines


def _pool_state(pool: PoolJson) -> str:
    states = {
        "Updated": pool["updated"],
        "Updating": pool["updating"],
        "Degraded": pool["degraded"],
        "Paused": pool["paused"],
    }
    return ",".join(name for name, holds in states.items() if holds) or "-"


def node_state(node: NodeJson) -> str:
    return ",".join(
        filter(
            None, (node["state"] or "-", "" if node["ready"] else "NotReady", "Cordoned" if node["cordoned"] else "")
        )
    )


def is_quiet(node: NodeJson) -> bool:
    """Whether the node is Done, Ready, schedulable and on its desired config."""
    settled = node["state"] == DONE and node["ready"] and not node["cordoned"]
    return settled and node["current_config"] == node["desired_config"]

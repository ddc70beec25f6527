"""Compares many nodes with their configs, a few at a time."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from .._base.options import Options
from .._kube.api import Api
from .._mco.daemon.drift import Inspection
from .._mco.daemon.half_written import failed_write
from .._mco.daemon.leftovers import former_configs
from .._mco.daemon.mid_update import mid_update
from .._mco.nodes import Node
from .._mco.snapshot import Snapshot
from .._mco.topology import is_layered, run_by_others
from .host import Host
from .probe import fetch_configs, inspect
from .shell import HostError

_AT_ONCE = 8


class Survey(NamedTuple):
    inspections: list[Inspection]
    # By node: why there is nothing to compare now, and why the host could not be read.
    skipped: dict[str, str]
    unreachable: dict[str, str]


def inspect_nodes(api: Api, snapshot: Snapshot, nodes: Sequence[Node], options: Options) -> Survey:
    def visit(node: Node) -> Inspection | str:
        formers = [bodies[name] for name in former_configs(snapshot, node) if name in bodies]
        try:
            return inspect(Host(api, snapshot, node, options), snapshot, node, formers=formers)
        except HostError as error:
            return str(error)

    skipped = {node.name: why for node in nodes if (why := _why_skipped(snapshot, node))}
    visited = [node for node in nodes if node.name not in skipped]
    bodies = fetch_configs(api, snapshot, (name for node in visited for name in former_configs(snapshot, node)))
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        results = dict(zip((node.name for node in visited), threads.map(visit, visited)))
    for name, result in list(results.items()):
        if isinstance(result, Inspection) and result.drift and _has_set_out(api, result.node):
            skipped[name] = "an update began while it was read"
            del results[name]
    unreachable = {name: result for name, result in results.items() if isinstance(result, str)}
    return Survey([result for result in results.values() if isinstance(result, Inspection)], skipped, unreachable)


def _has_set_out(api: Api, node: Node) -> bool:
    now = Node(api.get(node.ref.path) or node.raw)
    return bool(mid_update(now)) or (now.current, now.desired) != (node.current, node.desired)


def _why_skipped(snapshot: Snapshot, node: Node) -> str:
    pool = snapshot.pool_of(node)
    if run_by_others(snapshot):
        return f"the hosts belong to {run_by_others(snapshot)}"
    if node.windows or not node.current:
        return "no daemon manages it"
    if node.layered or (pool and is_layered(snapshot, pool)):
        return "it boots a layered image"
    if failed_write(snapshot, node):
        return f"its daemon could write only a part of {node.desired}"
    return f"it {how}" if (how := mid_update(node)) else ""

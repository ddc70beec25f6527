"""The nodes that the operator named."""

from __future__ import annotations

from .._base.errors import InputError
from .._base.options import Options
from .._base.text import listing
from .nodes import Node
from .snapshot import Snapshot


def chosen_nodes(snapshot: Snapshot, options: Options) -> list[Node]:
    """The nodes that mco_nodes and mco_pools leave. A misspelt name must not pass for a clean node."""
    for kind, names, known in (("node", options.nodes, snapshot.nodes), ("pool", options.pools, snapshot.pools)):
        unknown = [name for name in names if name not in known]
        if unknown:
            raise InputError(f"there is no {kind} {listing(unknown)}")
    in_pools = {node.name for name in options.pools for node in snapshot.nodes_of(snapshot.pools[name])}
    nodes = [snapshot.nodes[name] for name in dict.fromkeys(options.nodes)] or list(snapshot.nodes.values())
    return [node for node in nodes if node.name in in_pools or not options.pools]

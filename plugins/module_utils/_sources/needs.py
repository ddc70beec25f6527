"""Which of a dump's bulky objects a diagnosis needs."""

from __future__ import annotations

import re

from .._model import kinds
from .capture import Capture

_RENDERED = re.compile(r"rendered-[\w.-]*\w")


def named_configs(capture: Capture) -> set[str]:
    """The rendered configs that a pool or node names."""
    names = {name for pool in capture.all(kinds.POOL) for name in (pool.target, pool.current)}
    for node in capture.all(kinds.NODE):
        names.update((node.current, node.desired), _RENDERED.findall(node.reason))
    return names - {""}


def draining_nodes(capture: Capture) -> set[str]:
    """The nodes on which a pod may be holding up a drain."""
    return {
        node.name
        for node in capture.all(kinds.NODE)
        if node.desired_drain != node.applied_drain or (not node.done and (node.cordoned or "drain" in node.reason))
    }

"""A selector that reaches one pool and no other."""

from __future__ import annotations

from ..._kube.objects import Json
from ..._kube.selectors import selects
from ..._mco.generators.ownership import all_owners
from ..._mco.pools import Pool
from ..._mco.snapshot import Snapshot
from ..._planning.steps import Patch, Step

_POOL_LABEL = "pools.operator.machineconfiguration.openshift.io/"
_OWN_LABEL = "unstick.mco/pool"
# These say what kind of pool it is, and a later pool may carry them too.
_CLASS_LABELS = ("mco-built-in", "required-for-upgrade")


def selector_for(snapshot: Snapshot, pool: Pool) -> tuple[Json, list[Step]]:
    """The selector, and the step that labels the pool if none of its labels is its alone."""
    others = [other for other in snapshot.pools.values() if other.name != pool.name]
    usual = _POOL_LABEL + pool.name

    def is_unique(key: str, value: str) -> bool:
        return not any(selects({"matchLabels": {key: value}}, other.labels) for other in others)

    for key in sorted(pool.labels, key=lambda key: (key != usual, key)):
        if not key.endswith(_CLASS_LABELS) and is_unique(key, pool.labels[key]):
            return {"matchLabels": {key: pool.labels[key] or ""}}, []
    labelled = {**pool.labels, usual: ""}
    harmless = all(selects(owner.selector, labelled) == owner.selects(pool) for owner in all_owners(snapshot))
    key, value = (usual, "") if harmless and is_unique(usual, "") else (_OWN_LABEL, pool.name[:63].rstrip("-."))
    return {"matchLabels": {key: value}}, [Patch.of(pool, ["metadata", "labels", key], value)]

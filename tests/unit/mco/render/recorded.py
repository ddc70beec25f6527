"""The recordings as snapshots, and the users' writes between two of them."""

from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.render.manifests import Manifest, apply_manifests
from tests.shared_data import SHARED, recording
from tests.unit.builders import snapshot

_USERS_KINDS = (kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG, kinds.IMAGE, kinds.POOL)


def states():
    return sorted(f"{path.parent.name}:{path.name.split('.')[0]}" for path in SHARED.glob("recorded/*/*.json.gz"))


def load(state):
    return snapshot(*recording(*state.split(":")))


def with_writes_of(before, after):
    """`before`, with what users had applied and deleted by the time of `after`, and none of the controller's work."""
    old, new = _written(before), _written(after)
    gone = [item for ref, item in old.items() if ref not in new or new[ref].uid != item.uid]
    # Where no owner went, a generated config that went was deleted by hand.
    gone = gone or [config for config in before.source_configs if config.name not in after.machine_configs]
    manifests = [Manifest(item.raw, "recording", delete=True) for item in gone]
    for item in sorted(new.values(), key=lambda item: item.created):
        manifests.append(Manifest({**item.raw, "metadata": {"name": item.name, "labels": item.labels}}, "recording"))
    return apply_manifests(before, manifests, {ref: {"spec": item.spec} for ref, item in old.items()})


def _written(cluster):
    configs = [config for config in cluster.source_configs if not config.controller_hash]
    return {item.ref: item for item in (*configs, *(item for kind in _USERS_KINDS for item in cluster.all(kind)))}

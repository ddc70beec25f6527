"""The recordings as snapshots, and the users' writes between two of them."""

from plugins.module_utils._model import kinds
from tests.shared_data import SHARED, recording
from tests.unit.builders import snapshot

_USERS_KINDS = (kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG, kinds.IMAGE)


def states():
    return sorted(f"{path.parent.name}:{path.name.split('.')[0]}" for path in SHARED.glob("recorded/*/*.json.gz"))


def load(state):
    return snapshot(*recording(*state.split(":")))


def with_writes_of(before, after):
    """`before`, with the specs that users had written by the time of `after`, and none of the controller's work."""

    def written(cluster):
        configs = [config for config in cluster.source_configs if not config.controller_hash]
        return {item.ref: item for item in (*configs, *(item for kind in _USERS_KINDS for item in cluster.all(kind)))}

    old, new = written(before), written(after)
    put = []
    for ref, item in sorted(new.items(), key=lambda pair: pair[1].created):
        if ref not in old or old[ref].uid != item.uid:
            metadata = {key: item.metadata[key] for key in ("name", "uid", "labels") if key in item.metadata}
            put.append({**item.raw, "metadata": metadata, "status": {}})
        elif old[ref].spec != item.spec:
            put.append({**old[ref].raw, "spec": item.spec})
    return before.changed(put, old.keys() - new.keys())

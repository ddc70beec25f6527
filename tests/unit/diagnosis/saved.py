"""Saves cluster states as dumps, with the pool status that the node controller would have written."""

import json

from plugins.module_utils._base.options import Options
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.unit.builders import condition, node
from tests.unit.diagnosis.clusters import MASTER
from tests.unit.product import diagnose
from tests.unit.sources.dumps.samples import as_list

# A dump's "now" is the newest time in it.
HEARTBEAT = node("m0", "master", MASTER, age=0)


def reported(snapshot):
    """The objects, with each pool's counts and its account of its Degraded nodes."""
    raws = {ref: item.raw for ref, item in snapshot.objects.items()}
    for pool in snapshot.pools.values():
        nodes = snapshot.nodes_of(pool)
        reports = [f'Node {node.name} is reporting: "{node.reason}"' for node in nodes if node.degraded]
        faults = [condition("NodeDegraded", message=", ".join(reports)), condition("Degraded")] if reports else []
        status = {
            **pool.status,
            "machineCount": len(nodes),
            "unavailableMachineCount": sum(node.unavailable for node in nodes),
            "degradedMachineCount": len(reports),
            "conditions": [*pool.status.get("conditions", []), *faults],
        }
        raws[pool.ref] = {**pool.raw, "status": status}
    return list(raws.values())


def diagnose_saved(folder, raws, **options):
    """The diagnosis of one List of these objects."""
    (folder / "cluster.json").write_text(json.dumps(as_list(raws)))
    return diagnose(read_dump(folder / "cluster.json"), Options(**options))

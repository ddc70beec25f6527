"""A must-gather has a file for each node, so one node can go missing without a trace in the files."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.unit.diagnosis.clusters import cluster, degraded
from tests.unit.diagnosis.saved import HEARTBEAT, reported
from tests.unit.product import diagnose
from tests.unit.sources.dumps.samples import must_gather, with_changes, without, write


@pytest.mark.parametrize(("pool_says_so", "status"), [(True, "stuck"), (False, "unknown")])
def test_a_must_gather_without_the_degraded_nodes_file_does_not_pass(tmp_path, pool_says_so, status):
    objects = without(reported(cluster(HEARTBEAT, degraded('content mismatch for file "/etc/motd"'))), "w0")
    if not pool_says_so:
        (pool,) = (raw for raw in objects if raw["metadata"]["name"] == "worker")
        objects = with_changes(objects, {**pool, "status": {**pool["status"], "conditions": []}})
    diagnosis = diagnose(read_dump(write(tmp_path, must_gather(objects))), Options())
    assert diagnosis.status == status
    assert ("input", "the pool worker counts 3 nodes, but the dump holds 2 of them") in diagnosis.skipped

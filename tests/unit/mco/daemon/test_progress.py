import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.daemon.progress import making_progress, rollout_pending
from tests.unit.builders import condition, machine_config, node, obj
from tests.unit.diagnosis.clusters import HOURS, NEW, OLD, born, cluster, degraded, rolling, tainted, working, written


def moving(*changes):
    snapshot = cluster(*changes)
    return making_progress(snapshot, snapshot.nodes["w0"], 1800)


@pytest.mark.parametrize(
    "evidence",
    [
        [written(working(), 60)],
        [tainted(working(), 60)],
        [working(age=60)],
        [working(ready=False, age=60)],
        [working(), rolling(age=60)],
        [working(), born(machine_config(NEW), 60)],
        [working(), node("w1", "worker", NEW, age=60)],
        [written(tainted(working(), HOURS), 60)],
    ],
)
def test_any_recent_sign_counts(evidence):
    assert moving(rolling(), *evidence)


@pytest.mark.parametrize(
    "evidence",
    [
        [working()],
        [tainted(working(), HOURS), node("w1", "worker", NEW, age=60)],
        [written(working(ready=False, age=HOURS), 60)],
        [written(degraded("x", desired=NEW), 60)],
        [],
    ],
    ids=["all old", "its own clock beats the pool's", "down", "degraded", "idle"],
)
def test_no_progress(evidence):
    assert not moving(rolling(), *evidence)


@pytest.mark.parametrize(("synced", "started", "progress"), [(61, HOURS, False), (600, HOURS, True), (61, 300, True)])
def test_a_certificate_sync_is_no_progress(synced, started, progress):
    stalled = written(tainted(working(), HOURS), 60)
    fields = stalled["metadata"]["managedFields"][0]["fieldsV1"]["f:metadata"]["f:annotations"]
    fields[f"f:{kinds.MCO_PREFIX}lastSyncedControllerConfigResourceVersion"] = {}
    status = {"conditions": [condition("TemplateControllerCompleted", age=synced)]}
    controller = obj(kinds.CONTROLLER_CONFIG, "machine-config-controller", status=status)
    assert moving(rolling(age=started), stalled, controller) is progress


def test_with_no_time_at_all_a_node_gets_the_benefit_of_the_doubt():
    timeless = working()
    timeless["status"]["conditions"][0]["lastTransitionTime"] = None
    assert moving(rolling(age=0) | {"status": {}}, timeless, machine_config(NEW) | {"metadata": {"name": NEW}})


def test_a_long_rollout_without_reboots_or_records_is_allowed_its_time():
    finished = [node(f"done{number}", "worker", NEW) for number in range(100)]
    assert moving(rolling(age=HOURS), working(cordoned=False), *finished)
    assert not moving(rolling(age=2 * HOURS), working(cordoned=False), *finished)


def test_pending_nodes_exclude_the_finished_and_the_just_joined():
    snapshot = cluster(rolling(), working(), node("w1", "worker", NEW), node("new", "worker", "", state=""))
    assert [item.name for item in rollout_pending(snapshot, snapshot.pools["worker"])] == ["w0", "w2"]
    assert snapshot.nodes["w2"].current == OLD

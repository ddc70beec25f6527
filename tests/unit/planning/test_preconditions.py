import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_PREFIX
from plugins.module_utils._mco.render.explanation import unexplained_changes
from plugins.module_utils._planning.repair import HoldCode
from plugins.module_utils._planning.steps import with_value
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.shared_data import SHARED, needs_shared, public_dumps
from tests.unit.builders import ago, machine_config
from tests.unit.mco.render.clusters import kubelet_config, with_file
from tests.unit.subjects.custom_configs.histories import history, only_repair, rewritten, upgraded

ROLE = MCO_PREFIX + "role"


def due(version="4.20.2"):
    """A merge is due on the workers."""
    owners = [kubelet_config(name, "worker", maxPods=300) for name in ("first", "second")]
    cluster = history(version, machine_config("50-motd", "worker", {"/etc/motd": "old"}), *owners)
    return retargeted(cluster.changed(written(config.raw, 900, {}) for config in cluster.source_configs), 600)


def held(cluster):
    return {(hold.code, hold.pool): hold.reason for hold in only_repair(cluster).holds}


def rendered_with(cluster, pool, field, value):
    return rewritten(cluster, kinds.MACHINE_CONFIG, cluster.pools[pool].target, ["spec", field], value)


def motd_edited(cluster, seconds_ago):
    raw = machine_config("50-motd", "worker", {"/etc/motd": "new"})
    return cluster.changed([written(raw, seconds_ago, {})])


def written(raw, seconds_ago, fields):
    return with_value(raw, ["metadata", "managedFields"], [{"time": ago(seconds_ago), "fieldsV1": {"f:spec": fields}}])


def retargeted(cluster, seconds_ago):
    return cluster.changed(written(pool.raw, seconds_ago, {"f:configuration": {}}) for pool in cluster.pools.values())


@pytest.mark.parametrize("version", ["4.6.40", "4.14.9", "5.1.0"])
@pytest.mark.parametrize(
    ("field", "value", "told"),
    [
        ("osImageURL", "registry.example.com/os@sha256:2", "os image"),
        ("kernelArguments", ["x=1"], "kernel argument x=1"),
    ],
)
def test_a_target_that_no_source_accounts_for_holds_the_repair(version, field, value, told):
    holds = held(rendered_with(due(version), "infra", field, value))
    assert list(holds) == [(HoldCode.UNEXPLAINED_RENDERING, "infra")]
    assert told in holds[HoldCode.UNEXPLAINED_RENDERING, "infra"]


def test_a_pool_that_the_repair_does_not_reach_holds_nothing():
    assert held(rendered_with(due(), "master", "kernelArguments", ["x=1"])) == {}


def test_an_edit_explains_a_difference_only_if_it_came_after_the_rendering():
    cluster = due()
    assert held(motd_edited(cluster, 300)) == {}
    assert {pool for code, pool in held(motd_edited(cluster, 900))} == {"worker", "infra"}


def test_a_new_source_explains_no_other_os_image():
    cluster = due().changed([with_file("50-new")])
    assert held(cluster) == {}
    assert held(rendered_with(cluster, "worker", "osImageURL", "registry.example.com/os@sha256:2"))


def test_an_upgrade_explains_every_difference():
    assert held(upgraded(rendered_with(due(), "worker", "osImageURL", "registry.example.com/os@sha256:2"))) == {}


@needs_shared
@pytest.mark.parametrize(
    "path",
    [*public_dumps(), *sorted(SHARED.glob("field/*.json.gz"))],
    ids=lambda path: path.name,
)
def test_every_dump_is_explained(path):
    cluster = read_dump(str(path))
    assert [change for pool in cluster.pools.values() for change in unexplained_changes(cluster, pool)] == []


@pytest.mark.parametrize(
    ("version", "term", "refused"),
    [
        ("4.18.2", {"operator": "Exists"}, True),
        ("4.17.2", {"operator": "Exists"}, False),
        ("4.18.2", {"operator": "NotIn", "values": ["master"]}, False),
    ],
)
def test_a_custom_pool_that_no_one_may_update_holds_the_repair(version, term, refused):
    without_masters = {"key": "pool", "operator": "DoesNotExist"}
    cluster = due(version)
    masters = [config for config in cluster.source_configs if config.labels[ROLE] == "master"]
    cluster = cluster.changed(with_value(config.raw, ["metadata", "labels", "pool"], "master") for config in masters)
    selector = {"matchExpressions": [{"key": ROLE, **term}, without_masters]}
    cluster = rewritten(cluster, kinds.POOL, "infra", ["spec", "machineConfigSelector"], selector)
    assert list(held(cluster)) == [(HoldCode.CANNOT_PAUSE, "infra")] * refused

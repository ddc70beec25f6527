"""Which files count as left behind by a former config, and which differences the daemon minds."""

import hashlib
from collections import defaultdict

import pytest

from plugins.module_utils._mco.daemon.drift import checked_units, compare
from plugins.module_utils._mco.daemon.host_paths import no_original_stamp, original_copy
from plugins.module_utils._mco.daemon.host_state import LINK, REGULAR, Found, HostState
from plugins.module_utils._mco.daemon.leftovers import find_leftovers, former_configs, paths_to_read
from tests.unit.builders import ago, machine_config, node, pool
from tests.unit.diagnosis.clusters import NEW, OLD, cluster, degraded

PATH, UNIT = "/etc/crio/crio.conf.d/99-new", "/etc/systemd/system/a.service"
UNIT_TEXT = "[Install]\nRequiredBy=kubelet.service\n"
TARGET = "rendered-worker-3"


def file(text=""):
    return Found(REGULAR, 0o644, len(text), hashlib.sha256(text.encode()).hexdigest())


def written(path=PATH):
    return {path: file("new"), no_original_stamp(path): file()}


def leftovers(disk, *changes, files=(PATH,)):
    units = [{"name": "a.service", "contents": UNIT_TEXT}]
    snapshot = cluster(machine_config(NEW, files=dict.fromkeys(files, "new"), units=units), *changes)
    given = snapshot, snapshot.nodes["w0"], [snapshot.body_of(NEW)], snapshot.body_of(OLD)
    return find_leftovers(*given, HostState("boot", {path: disk.get(path, Found()) for path in paths_to_read(*given)}))


def test_a_file_that_the_daemon_stamped_is_left_over():
    assert leftovers(written()) == [(PATH, NEW, (no_original_stamp(PATH),), "", ())]


def test_a_file_that_replaced_the_os_version_names_that():
    (found,) = leftovers({PATH: file("new"), original_copy(PATH): file("the OS's"), f"/usr{PATH}": file("the OS's")})
    assert found.original == original_copy(PATH)


@pytest.mark.parametrize(
    "disk",
    [
        {},
        {PATH: file("new")},
        {**written(), PATH: file("edited since")},
        {**written(), f"/usr{PATH}": file("a later OS ships it")},
        {PATH: file("new"), original_copy(PATH): file("new")},
        {UNIT: file(UNIT_TEXT)},
    ],
)
def test_a_file_of_someone_else_or_of_the_os_is_not(disk):
    assert leftovers(disk) == []


def test_a_file_that_another_config_owns_is_not():
    assert leftovers(written(), pool("worker", TARGET), machine_config(TARGET, files={PATH: "other"})) == []
    path, alias = "/usr/local/bin/a", "/var/usrlocal/bin/a"
    assert leftovers(written(path), files=[path])
    assert leftovers(written(path), machine_config(OLD, files={alias: "new"}), files=[path]) == []


def test_a_certificate_that_the_daemon_leaves_on_purpose_is_not():
    path = "/etc/docker/certs.d/registry/ca.crt"
    assert leftovers(written(path), files=[path]) == []


def test_a_unit_counts_beside_a_file_of_its_config_or_while_the_node_is_told_that_config():
    link = "/etc/systemd/system/kubelet.service.requires/a.service"
    unit = {UNIT: file(UNIT_TEXT), link: Found(LINK, content=UNIT)}
    assert [(item.path, item.links) for item in leftovers({**unit, **written()})] == [(UNIT, (link,)), (PATH, ())]
    assert [item.path for item in leftovers(unit, degraded("x", desired=NEW))] == [UNIT]


def test_only_the_newest_configs_of_the_nodes_pool_are_looked_for():
    def rendered(pool_name, age):
        config = machine_config(f"rendered-{pool_name}-{age:032x}")
        return {**config, "metadata": {**config["metadata"], "creationTimestamp": ago(age)}}

    snapshot = cluster(rendered("master", 1), *(rendered("worker", age) for age in range(1, 30)))
    assert former_configs(snapshot, snapshot.nodes["w0"]) == [f"rendered-worker-{age:032x}" for age in range(1, 11)]


@pytest.mark.parametrize(("contents", "validated"), [("", False), (UNIT_TEXT, True)])
def test_the_daemon_minds_a_lost_mask_only_on_a_unit_with_contents(contents, validated):
    snapshot = cluster(machine_config(OLD, units=[{"name": "a.service", "mask": True, "contents": contents}]))
    (found,) = compare(snapshot, snapshot.body_of(OLD), HostState("boot", defaultdict(Found)))
    assert (found.problem, found.validated) == ("not masked", validated)


def test_enablement_is_checked_on_any_release_whose_daemon_complains_of_it():
    config = machine_config(OLD, units=[{"name": "a.service", "enabled": True, "contents": UNIT_TEXT}])
    complaint = degraded('unit "a.service" expected enabled=true, but systemd reports "disabled"')
    for raw, checked in ((node("w0", "worker", OLD), 0), (complaint, 1)):
        snapshot = cluster(config, raw, version="4.17.50")
        assert len(checked_units(snapshot, snapshot.body_of(OLD))) == checked

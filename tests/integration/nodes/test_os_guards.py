"""What the host's OS image and free space decide."""

import pytest

from tests.integration.nodes.operate import assert_healthy, await_reason, cluster_writes, drift, refused, succeeds
from unstick_mco_lab.nodes.faults import kill_in_os_update

ONE_WORKER, NODE = {"master": 0, "worker": 1}, {"nodes": ["worker-0"]}


def test_a_healthy_node_on_a_pinned_image_is_not_rebooted(lab):
    lab.load("healthy", "4.20", nodes=ONE_WORKER)
    host = lab.machines["worker-0"].host
    host.pinned_images.add(host.booted.image)
    lab.mark()

    assert not succeeds("repair_node_os", lab, max_reboots=1, **NODE)["changed"]
    assert cluster_writes(lab) == []
    drift(lab, "worker-0")
    assert succeeds("restore_node_files", lab, **NODE)["changed"]
    assert_healthy(lab, {})


def test_an_os_repair_needs_room(lab):
    lab.load("healthy", "4.20", nodes=ONE_WORKER)
    machine = lab.machines["worker-0"]
    machine.faults.update_hangs = True
    lab.upgrade()
    lab.wait_for(lambda: machine.annotation("state") == "Working" and machine.cordoned)
    lab.settle()
    with lab.lock:
        kill_in_os_update(machine)
        machine.faults.update_hangs = False
    await_reason(lab, "worker-0", "expected target osImageURL")
    lab.settle()

    machine.host.free_kib = {"/boot": 20 * 1024, "/sysroot": 1024, "/var": None}
    why = "/boot has 20 MiB free and needs 138 MiB, /sysroot has 1 MiB free and needs 6742 MiB and the free space"
    refused("repair_node_os", lab, why, **NODE)

    machine.host.free_kib = {}
    machine.host.rollback = machine.host.booted._replace(image="quay.io/earlier")
    succeeds("repair_node_os", lab, max_reboots=1, **NODE)
    assert_healthy(lab, {"worker-0": 1})


@pytest.mark.thorough
def test_a_forced_update_needs_room_only_if_it_changes_the_os(lab):
    lab.load("healthy", "4.20", nodes=ONE_WORKER)
    machine = drift(lab, "worker-0")
    machine.host.free_kib = {"/boot": 0}
    succeeds("force_validate_node", lab, max_reboots=1, **NODE)
    assert_healthy(lab, {"worker-0": 1})

    drift(lab, "worker-0")
    lab.upgrade()
    lab.settle()
    refused("force_validate_node", lab, "/boot has 0 MiB free", **NODE)

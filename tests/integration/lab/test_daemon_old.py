"""What only the 4.6 daemon does."""

import json

import pytest

from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.nodes.bench import CHRONY, NEW_OS, OLD_OS, Bench
from unstick_mco_lab.nodes.daemon_old import PENDING_ID
from unstick_mco_lab.nodes.disk import CURRENT_CONFIG, FORCE_FILE
from unstick_mco_lab.objects import name_of


@pytest.fixture(scope="module")
def bench(lab):
    return Bench(lab, "4.6")


def test_a_pending_record_of_this_boot_reboots_at_once(bench):
    node, target = bench.node(), bench.render({CHRONY: "new"})
    node.faults.ignores_reboot = True
    node.point_at(target)
    node.wait(lambda: node.machine.updates == 1)
    record = json.loads(node.sudo(f"journalctl -o json _UID=0 MESSAGE_ID={PENDING_ID}"))
    assert (record["MESSAGE"], record["PENDING"], record["BOOT_ID"]) == (
        name_of(target),
        "1",
        node.machine.host.boot_id,
    )
    node.faults.ignores_reboot = False
    node.machine.restart_daemon()
    node.wait_done(target)
    assert (node.machine.reboots, node.machine.updates) == (1, 1)


def test_killed_in_the_pull_then_forced_it_cannot_find_the_repository(bench):
    node, target = bench.node(), bench.render(image=NEW_OS)
    node.faults.update_hangs = True
    node.point_at(target)
    node.wait(lambda: node.disk.current_config().name == name_of(target))
    bench.lab.api.request("DELETE", f"/api/v1/namespaces/{MCO_NAMESPACE}/pods/{name_of(node.pod)}")
    node.wait_reason(f'expected target osImageURL "{NEW_OS}", have "{OLD_OS}"')
    node.faults.update_hangs, node.faults.retries_paused = False, True
    node.force()
    node.machine.restart_daemon()
    node.wait_reason("error: opendir(/srv/repo): No such file or directory")
    assert not node.disk.exists(FORCE_FILE)


def test_recipe_deleting_currentconfig_keeps_the_old_os(bench):
    node, target = bench.node(), bench.render(image=NEW_OS)
    with bench.lab.lock:
        node.disk.remove(CURRENT_CONFIG)
        node.force()
        node.annotate(currentConfig=name_of(target), desiredConfig=name_of(target))
        node.machine.restart_daemon()
    node.wait_reason(NEW_OS)
    assert (node["state"], node.machine.host.default_deployment.image) == ("Degraded", OLD_OS)

"""Updates that keep failing: the pull that never succeeds, and the config that cannot be written."""

import pytest

from tests.integration.calls import CONSENT
from tests.integration.nodes.operate import (
    annotate,
    assert_healthy,
    await_reason,
    change,
    cluster_writes,
    refused,
    revert,
    run,
    succeeds,
)
from unstick_mco_lab.nodes.disk import CURRENT_CONFIG, NO_ORIG
from unstick_mco_lab.objects import name_of

ONE = {"master": 0, "worker": 1}
STORAGE, DROPIN, SHIPPED = "/etc/containers/storage.conf", "/etc/crio/crio.conf.d/99-new", "/etc/issue"
CHANGED = {STORAGE: '[storage]\ndriver = "overlay"\n'}
UNWRITABLE = {DROPIN: "[crio]\n", "/usr/bin/tool": "x"}
ABSENT_OS = "quay.io/lab/os@sha256:" + "9" * 64


def findings(lab, **options):
    report = run("health_check", lab, **options)["report"]
    return {finding["id"]: finding for finding in report["findings"] if finding["severity"] != "info"}


def failing(lab, files, reason, flavour="4.20", **spec):
    machine = lab.load("healthy", flavour, nodes=ONE).machines["worker-0"]
    machine.disk.ship(SHIPPED, "the OS's")
    machine.disk.locate("/usr/bin").mkdir(exist_ok=True)
    machine.faults.unpullable.add(ABSENT_OS)
    change(lab, files, **spec)
    await_reason(lab, "worker-0", reason)
    lab.settle()
    lab.mark()
    return machine


def test_the_new_files_under_a_failing_pull_are_no_drift_and_are_not_restored(lab):
    machine = failing(lab, CHANGED, "after retries", osImageURL=ABSENT_OS)
    assert [name for name in findings(lab, check_drift=True) if name.startswith("node_")] == [
        "node_image_pull_failed:absent"
    ]
    assert succeeds("node_drift_info", lab)["not_compared"][0]["why"] == "it is retrying an OS update"
    refused("restore_node_files", lab, "is retrying an OS update", nodes=["worker-0"])
    machine.faults.unpullable.clear()
    assert_healthy(lab, {"worker-0": 1})


@pytest.mark.thorough
def test_an_update_behind_a_stale_reason_is_not_written_over(lab):
    machine = lab.load("healthy", "4.20", nodes=ONE).machines["worker-0"]
    machine.faults.update_hangs = True
    change(lab, CHANGED)
    lab.wait_for(lambda: machine.disk.read(STORAGE).decode() == CHANGED[STORAGE], 60)
    annotate(lab, "worker-0", state="Degraded", reason=f'content mismatch for file "{STORAGE}"')
    lab.settle()
    refused("recover_nodes", lab, "whatever its reason says")
    machine.faults.update_hangs = False
    lab.settle()
    assert lab.problems() == {}


@pytest.mark.thorough
def test_a_half_written_config_is_the_culprit_and_its_revert_leaves_nothing(lab):
    machine = failing(lab, {**CHANGED, SHIPPED: "ours", **UNWRITABLE}, "content mismatch")
    found = findings(lab, check_drift=True)
    assert [name for name in found if name.startswith("node_")] == ["node_degraded:write-failed"]
    assert found["node_degraded:write-failed"]["objects"][0]["name"] == "50-change"
    assert (run("remediate", lab, **CONSENT)["changed"], cluster_writes(lab)) == (False, [])
    revert(lab)
    lab.settle()
    assert succeeds("remediate", lab)["status"] == "healthy"
    machine.disk.ever_managed.discard(SHIPPED)
    assert_healthy(lab, {})
    assert (machine.disk.read(SHIPPED), machine.disk.exists(NO_ORIG.format(DROPIN))) == (b"the OS's", False)


@pytest.mark.thorough
def test_a_write_that_fails_on_a_folder_is_known_from_the_log(lab):
    failing(lab, {**CHANGED, "/var/tmp": "x"}, "content mismatch")
    assert findings(lab)["node_degraded:write-failed"]["objects"][0]["name"] == "50-change"
    refused("recover_nodes", lab, "fails at /var/tmp")


@pytest.mark.thorough
@pytest.mark.parametrize(("flavour", "reboots"), [("4.20", {}), ("4.6", {"worker-0": 1})])
def test_the_repair_of_a_stranded_node_removes_what_the_reverted_config_left(lab, flavour, reboots):
    machine = failing(lab, UNWRITABLE, "read-only file system", flavour)
    revert(lab)
    lab.settle()
    result = succeeds("remediate", lab, max_reboots=1)
    assert_healthy(lab, reboots)
    assert not succeeds("remediate", lab)["changed"]
    succeeds("undo", lab, run_id=result["report"]["run"]["id"], undo_unsafe=True)
    assert machine.disk.read(DROPIN) == b"[crio]\n"


def test_with_no_host_access_the_node_is_freed_and_the_drift_check_finds_the_file_later(lab):
    machine = failing(lab, UNWRITABLE, "read-only file system")
    revert(lab)
    lab.settle()
    machine.faults.exec_refused = True
    succeeds("recover_nodes", lab, host_access="exec")
    machine.faults.exec_refused = False
    assert list(findings(lab, check_drift=True)) == [f"node_config_drift:on-disk:{DROPIN}"]
    assert succeeds("restore_node_files", lab, nodes=["worker-0"])["changed"]
    assert_healthy(lab, {})
    assert not findings(lab, check_drift=True)


@pytest.mark.thorough
def test_garbage_annotations_that_cost_no_reboot_report_none(lab):
    lab.load("healthy", "4.20", nodes=ONE)
    annotate(lab, "worker-0", currentConfig="$RENDER", desiredConfig="$RENDER")
    await_reason(lab, "worker-0", "not found")
    result = succeeds("recover_nodes", lab, max_reboots=1)
    assert_healthy(lab, {})
    assert (result["report"]["run"]["reboots"], lab.machines["worker-0"].annotation("currentConfig")) == (
        0,
        name_of(lab.target("worker")),
    )


@pytest.mark.thorough
def test_a_cut_record_is_recognised(lab):
    machine = lab.load("healthy", "4.20", nodes=ONE).machines["worker-0"]
    with lab.lock:
        machine.disk.write(CURRENT_CONFIG, machine.disk.read(CURRENT_CONFIG)[:100])
        machine.restart_daemon()
    await_reason(lab, "worker-0", "unexpected EOF")
    assert CURRENT_CONFIG in findings(lab)["node_degraded:disk-record"]["advice"]

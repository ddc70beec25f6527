"""Each cure, and the guards that need a host or a live daemon."""

import json

import pytest

from tests.integration.nodes.operate import (
    SMALL,
    annotate,
    assert_healthy,
    await_reason,
    change,
    cluster_writes,
    cordon,
    drift,
    holds,
    pause,
    rebooted,
    refused,
    revert,
    run,
    succeeds,
)
from unstick_mco_lab.nodes.bench import NEW_OS
from unstick_mco_lab.nodes.disk import CURRENT_CONFIG, FORCE_FILE, REGISTRIES
from unstick_mco_lab.nodes.faults import kill_in_os_update
from unstick_mco_lab.objects import name_of, new
from unstick_mco_lab.operators import running

MOTD = {"/etc/motd": "Welcome\n"}
PULL_SECRET = "/var/lib/kubelet/config.json"
NODE = {"nodes": ["worker-0"]}


def both_flavours(quick=None):
    marks = {flavour: () if flavour == quick else pytest.mark.thorough for flavour in ("4.6", "4.20")}
    return pytest.mark.parametrize("flavour", [pytest.param(name, marks=mark) for name, mark in marks.items()])


def add_workload(lab, protected=False):
    labels = {"app": "database"}
    spec = {"nodeName": "worker-0", "containers": [{"name": "database", "image": "registry.example.com/database"}]}
    lab.api.create(new("Pod", "database-0", "shop", labels, spec=spec, status=running(spec)))
    if protected:
        budget = {"minAvailable": 1, "selector": {"matchLabels": labels}}
        lab.api.create(new("PodDisruptionBudget", "database", "shop", spec=budget))


def test_drift_is_restored_exactly_and_in_secret_and_undone_only_on_demand(lab, capsys):
    lab.load("healthy", "4.20", nodes=SMALL)
    machine, clean = lab.machines["worker-0"], lab.machines["worker-0"].disk.snapshot()
    with lab.lock:
        machine.disk.write(PULL_SECRET, "hunter2\0\xff", 0o640)
        machine.disk.link(REGISTRIES, "../hostname")
    await_reason(lab, "worker-0", "mismatch")
    drifted = machine.disk.snapshot()

    machine.faults.exec_refused = machine.faults.ssh_refused = True
    assert refused("recover_nodes", lab, "no host access to worker-0")["failed"]
    machine.faults.ssh_refused = False
    result = succeeds("recover_nodes", lab, diff=True)
    assert (machine.disk.snapshot(), cluster_writes(lab)) == (clean, [])
    assert_healthy(lab, {})
    assert "hunter2" not in json.dumps([result, capsys.readouterr().out, machine.host_calls])

    undoing = {"run_id": result["run_id"], "fail_on": "never"}
    refused("undo", lab, "brings back a critical finding", **undoing)
    assert succeeds("undo", lab, undo_unsafe=True, **undoing)["changed"]
    assert machine.disk.snapshot() == drifted
    assert not succeeds("undo", lab, undo_unsafe=True, **undoing)["changed"]

    machine.faults.enforced_files = {PULL_SECRET: b"{}"}
    assert f"{PULL_SECRET} on worker-0 drifted again: something else owns it" in run("recover_nodes", lab)["msg"]
    assert rebooted(lab) == {}


@pytest.mark.thorough
def test_a_restore_releases_the_update_that_waited_unless_the_drift_comes_back(lab):
    lab.load("healthy", "4.20", nodes={"master": 0, "worker": 1})
    machine = drift(lab, "worker-0")
    annotate(lab, "worker-0", desiredConfig=change(lab, MOTD))
    refused("recover_nodes", lab, "1 reboot", max_reboots=0)
    machine.faults.enforced_files, machine.faults.retries_paused = {REGISTRIES: b"# enforced"}, True
    assert "drifted again" in run("recover_nodes", lab, max_reboots=1)["msg"]
    machine.faults.enforced_files, machine.faults.retries_paused = {}, False
    succeeds("recover_nodes", lab, max_reboots=1)
    assert_healthy(lab, {"worker-0": 1})


@both_flavours()
def test_force_reboots_once_and_never_an_undrained_node(lab, flavour):
    lab.load("healthy", flavour, nodes=SMALL)
    assert not succeeds("force_validate_node", lab, max_reboots=1, **NODE)["changed"]
    add_workload(lab, protected=True)
    machine = drift(lab, "worker-0")
    refused("recover_nodes", lab, "0 may be caused", drift_repair="force", max_reboots=0)
    refused("recover_nodes", lab, "PodDisruptionBudget/shop/database", drift_repair="force")
    lab.api.delete("PodDisruptionBudget", "database", "shop")
    if flavour == "4.20":
        drained, released = (f"{verb}-{name_of(lab.target('worker'))}" for verb in ("drain", "uncordon"))
        annotate(lab, "worker-0", desiredDrain=drained, lastAppliedDrain=drained)
        refused("force_validate_node", lab, "with its workloads running", **NODE)
        annotate(lab, "worker-0", desiredDrain=released, lastAppliedDrain=released)

    machine.faults.retries_paused = True
    result = run("force_validate_node", lab, max_reboots=1, timeout=1, **NODE)
    assert "worker-0 is Degraded" in result["msg"]
    assert "Do not uncordon worker-0" in result["msg"]
    assert not machine.disk.exists(FORCE_FILE)

    machine.faults.cut_exec_after, machine.faults.cut_exec_matching = 5, f"touch {FORCE_FILE}"
    assert "stream was cut" in run("force_validate_node", lab, max_reboots=1, **NODE)["msg"]
    assert not machine.disk.exists(FORCE_FILE)

    machine.faults.retries_paused, machine.faults.cut_exec_after = False, None
    succeeds("recover_nodes", lab, drift_repair="force", max_reboots=1)
    assert_healthy(lab, {"worker-0": 1})


@pytest.mark.thorough
def test_force_on_a_content_daemon_restarts_it(lab):
    lab.load("healthy", "4.6", nodes=SMALL)
    for name in ("worker-0", "worker-1"):
        lab.machines[name].disk.write(REGISTRIES, "# latent\n")
    succeeds("force_validate_node", lab, max_reboots=2, nodes=["worker-0", "worker-1"])
    assert_healthy(lab, {"worker-0": 1, "worker-1": 1})


@both_flavours("4.20")
def test_a_node_left_on_a_reverted_config_is_reannotated_without_its_host(lab, flavour):
    lab.load("healthy", flavour, nodes=SMALL)
    machine = lab.machines["worker-0"]
    machine.faults.exec_refused = machine.faults.ssh_refused = True
    machine.faults.ostree_busy = True
    with lab.lock:
        spec = {**lab.target("worker")["spec"], "osImageURL": NEW_OS}
        lab.api.create(new("MachineConfig", "rendered-worker-reverted", spec=spec))
        annotate(lab, "worker-0", desiredConfig="rendered-worker-reverted")
    await_reason(lab, "worker-0", "Transaction in progress")
    pause(lab, "worker")
    refused("reannotate_node", lab, "is paused", **NODE)
    pause(lab, "worker", False)

    reboots = {"worker-0": 1} if flavour == "4.6" else {}
    succeeds("recover_nodes", lab, max_reboots=len(reboots))
    assert cluster_writes(lab) == [("patch", "nodes", "worker-0")] * len(cluster_writes(lab))
    assert_healthy(lab, reboots)
    assert not succeeds("reannotate_node", lab, **NODE)["changed"]


def test_done_is_written_for_a_disk_that_was_verified(lab):
    lab.load("healthy", "4.6", nodes=SMALL)
    machine = lab.machines["worker-0"]
    good = machine.disk.read(REGISTRIES)
    drift(lab, "worker-0").faults.retries_paused = True
    refused("reannotate_node", lab, "must not pass for done", rewrite="all", **NODE)
    machine.disk.write(REGISTRIES, good)
    assert succeeds("reannotate_node", lab, rewrite="all", **NODE)["changed"]
    assert (machine.annotation("state"), machine.annotation("reason")) == ("Done", "")


@pytest.mark.thorough
def test_a_bad_config_of_any_kind_is_left_over_ssh_and_a_service_that_still_fails_leaves_no_force_file(lab):
    lab.load("healthy", "4.20", nodes=SMALL)
    machine = lab.machines["worker-0"]
    machine.faults.failing_units = {"kubelet.service"}
    change(lab, {"/etc/kubernetes/extra.conf": "broken"})
    lab.wait_for(lambda: machine.reboots and machine.powered)
    lab.settle()
    refused("revive_node", lab, "is being updated", **NODE)
    lab.age(3600)
    refused("recover_nodes", lab, "is a bad config")
    revert(lab)
    lab.settle()
    refused("recover_nodes", lab, "the daemon's pod does not run", host_access="exec")

    assert "Job for kubelet.service failed" in run("recover_nodes", lab, max_reboots=1)["msg"]
    assert not machine.disk.exists(FORCE_FILE)
    machine.faults.failing_units = set()
    succeeds("recover_nodes", lab, max_reboots=1)
    assert_healthy(lab, {"worker-0": 1})


@both_flavours()
def test_the_os_is_repaired_only_where_that_can_work(lab, flavour):
    lab.load("healthy", flavour, nodes={"master": 0, "worker": 1})
    machine = lab.machines["worker-0"]
    old = machine.annotation("currentConfig")
    machine.faults.update_hangs = True
    lab.upgrade()
    lab.wait_for(lambda: machine.annotation("state") == "Working" and machine.cordoned)
    lab.settle()
    with lab.lock:
        kill_in_os_update(machine)
        machine.faults.update_hangs = False
    await_reason(lab, "worker-0", "expected target osImageURL")
    lab.settle()

    refused("force_validate_node", lab, "repair_node_os puts right", **NODE)
    refused("restore_node_files", lab, "repair_node_os puts right", **NODE)
    image = lab.target("worker")["spec"]["osImageURL"]
    for fault, value, why in (
        ("ostree_busy", True, "rpm-ostree is busy"),
        ("layered_packages", ["htop"], "packages of its own (htop)"),
        ("unpullable", {image}, "cannot be pulled"),
    ):
        setattr(machine.faults, fault, value)
        refused("recover_nodes", lab, why)
        setattr(machine.faults, fault, type(value)())
    if flavour == "4.6":
        booted, machine.host.booted = machine.host.booted, machine.host.booted._replace(image=NEW_OS)
        refused("recover_nodes", lab, "machine-config-daemon pivot")
        machine.host.booted = booted
        with lab.lock:
            machine.faults.retries_paused = True
            record = {"MESSAGE_ID": "machine-config-daemon-pending-state", "PENDING": "1"}
            machine.host.record(old, BOOT_ID=machine.host.boot_id, **record)
        refused("recover_nodes", lab, "has recorded a reboot that has not happened")
        machine.host.journal.pop()
        machine.faults.retries_paused = False

    succeeds("recover_nodes", lab, max_reboots=1)
    assert_healthy(lab, {"worker-0": 1})
    assert not succeeds("repair_node_os", lab, max_reboots=1, **NODE)["changed"]


@both_flavours("4.6")
def test_a_deleted_config_comes_back_from_a_disk_with_no_reboot(lab, flavour):
    lab.load("healthy", flavour, nodes=SMALL)
    lost = lab.target("worker")
    pause(lab, "worker")
    change(lab, MOTD)
    lab.api.delete("MachineConfig", name_of(lost))
    machines = [await_reason(lab, name, "not found") for name in ("worker-0", "worker-1")]

    record = machines[0].disk.read(CURRENT_CONFIG)
    for machine in machines:
        machine.disk.remove(CURRENT_CONFIG)
    refused("recover_nodes", lab, "no copy of")
    machines[1].disk.write(CURRENT_CONFIG, record)

    assert succeeds("recreate_rendered_config", lab)["changed"]
    assert lab.api.get("MachineConfig", name_of(lost))["spec"] == lost["spec"]
    lab.settle()
    assert ([machine.annotation("state") for machine in machines], rebooted(lab)) == (["Done", "Done"], {})
    assert not succeeds("recreate_rendered_config", lab)["changed"]


@both_flavours("4.20")
def test_a_blocked_drain_is_explained_and_nothing_is_evicted(lab, flavour):
    lab.load("blocked_drain", flavour, nodes=SMALL)
    result = refused("remediate", lab, "Pod/shop/database-0 of no owner is protected by")
    (blocker,) = result["report"]["plan"]["repairs"][0]["details"]["blockers"]
    assert (result["failed"], blocker["budgets"]) == (True, ["PodDisruptionBudget/shop/database"])
    refused("force_validate_node", lab, "nothing is evicted", **NODE)
    assert lab.writes() == []


@pytest.mark.thorough
def test_anothers_cordon_needs_the_nodes_name_and_pays_for_the_rollout_but_needs_no_host(lab):
    lab.load("cordoned_node", "4.20", nodes=SMALL)
    refused("uncordon_nodes", lab, "someone else cordoned worker-0")
    refused("uncordon_nodes", lab, "2 reboots", uncordon=["worker-0"], max_reboots=1)
    succeeds("uncordon_nodes", lab, uncordon=["worker-0"], max_reboots=2)
    assert_healthy(lab, {"worker-0": 1, "worker-1": 1})
    assert not any(machine.sessions for machine in lab.machines)


@pytest.mark.thorough
def test_a_drained_node_is_released_only_with_a_clean_disk_and_must_stay_so(lab):
    lab.load("healthy", "4.20", nodes=SMALL)
    machine, drained = lab.machines["worker-0"], f"drain-{name_of(lab.target('worker'))}"
    annotate(lab, "worker-0", desiredDrain=drained)
    lab.wait_for(lambda: machine.annotation("lastAppliedDrain") == drained)
    machine.disk.write(FORCE_FILE, "")
    refused("uncordon_nodes", lab, "left over")
    machine.disk.remove(FORCE_FILE)
    result = succeeds("uncordon_nodes", lab)
    assert (holds(result), machine.annotation("lastAppliedDrain")) == ("", drained.replace("drain", "uncordon"))
    assert_healthy(lab, {})

    cordon(lab, "worker-0")
    lab._loop.syncers.append(lambda: machine.refresh() and not machine.cordoned and cordon(lab, "worker-0"))
    assert "was cordoned again" in run("uncordon_nodes", lab, uncordon=["worker-0"], recheck_after=30)["msg"]

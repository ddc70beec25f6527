"""What the safety rules forbid on nodes. Every case shows that no object and no disk was written."""

import pytest

from tests.integration.nodes.operate import await_reason, cordon, pause, refused, run
from unstick_mco_lab.kinds import MCO_GROUP
from unstick_mco_lab.nodes.disk import REGISTRIES

MASTER, WORKER = {"nodes": ["master-0"]}, {"nodes": ["worker-0"]}


@pytest.fixture(scope="module")
def drifted(lab):
    """Each test puts back what it changes."""
    lab.load("healthy", "4.20", nodes={"master": 3, "worker": 2})
    for name in ("master-0", "worker-0"):
        lab.machines[name].disk.write(REGISTRIES, "# edited\n")
        await_reason(lab, name, "mismatch")
    return lab


@pytest.mark.parametrize("module", ["recover_nodes", "restore_node_files", "force_validate_node"])
def test_the_control_plane_needs_consent(drifted, module):
    refused(module, drifted, "it disrupts the control plane", allow_control_plane=False, **MASTER)


def test_a_control_plane_node_is_not_touched_while_another_is_down(drifted):
    other = drifted.machines["master-1"]
    with drifted.lock:
        other.host.stop("kubelet.service")
        other.heartbeat()
    refused("remediate", drifted, "etcd could lose its quorum without master-0", **MASTER)
    with drifted.lock:
        other.host.start("kubelet.service")
        other.heartbeat()


def test_no_node_goes_beyond_max_unavailable(drifted):
    cordon(drifted, "worker-1")
    refused("force_validate_node", drifted, "no further node unavailable beside worker-1", **WORKER)
    cordon(drifted, "worker-1", False)


@pytest.mark.parametrize(
    ("topology", "why"),
    [
        ("SingleReplica", "single-node or two-node"),
        ("DualReplica", "single-node or two-node"),
        ("External", "HyperShift"),
    ],
)
def test_small_clusters_are_not_rebooted_and_hosted_ones_not_touched(drifted, topology, why):
    def declare(value):
        drifted.api.patch_status("Infrastructure", "cluster", {"status": {"controlPlaneTopology": value}})

    declare(topology)
    refused("recover_nodes", drifted, why, drift_repair="force", **MASTER)
    declare("HighlyAvailable")


def test_a_layered_pool_is_only_diagnosed(drifted):
    def label(value):
        labels = {f"{MCO_GROUP}/layering-enabled": value}
        drifted.api.patch("MachineConfigPool", "worker", {"metadata": {"labels": labels}})

    label("")
    refused("remediate", drifted, "on-cluster layering", **WORKER)
    label(None)


def test_a_paused_pool_stays_paused_and_untouched(drifted):
    pause(drifted, "worker")
    refused("remediate", drifted, "pool worker is paused", **WORKER)
    pause(drifted, "worker", False)


def test_a_daemon_in_bootstrap_mode_is_left_alone(drifted):
    disk, path = drifted.machines["worker-0"].disk, "/etc/machine-config-daemon/node-annotations.json"
    disk.write(path, "{}")
    refused("recover_nodes", drifted, "bootstrap mode", **WORKER)
    disk.remove(path)


def test_a_dump_is_never_repaired_and_no_node_in_it_contacted(drifted, tmp_path):
    source = str(drifted.dump(tmp_path / "dump"))
    drifted.mark()
    assert "dump" in run("recover_nodes", drifted, source=source)["msg"]
    assert "dump" in run("node_drift_info", drifted, source=source)["msg"]
    report = run("health_check", drifted, source=source, check_drift=True)["report"]
    assert [repair["id"] for repair in report["plan"]["repairs"]] == [
        "recover_nodes:master-0",
        "recover_nodes:worker-0",
    ]
    assert (drifted.requests(), [machine.sessions for machine in drifted.machines]) == ([], [[]] * 5)


def test_a_step_needs_the_names_of_real_nodes(drifted):
    assert "name the nodes" in run("restore_node_files", drifted)["msg"]
    assert "there is no node worker0" in run("restore_node_files", drifted, nodes=["worker0"])["msg"]

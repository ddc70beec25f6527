"""Repairs that meet a second fault on their way."""

import pytest

from plugins.module_utils._hosts.host import Host
from plugins.module_utils._hosts.shell import HostError
from plugins.module_utils._subjects.nodes.performers import files
from tests.integration.calls import CONSENT
from tests.integration.nodes.operate import (
    SMALL,
    assert_healthy,
    await_reason,
    change,
    drift,
    rebooted,
    refused,
    run,
    succeeds,
)
from unstick_mco_lab.nodes.disk import REGISTRIES
from unstick_mco_lab.nodes.faults import PIVOT_DROPIN
from unstick_mco_lab.objects import name_of
from unstick_mco_lab.scenarios import set_registry_sources

POLICY = "/etc/containers/policy.json"


def test_a_revival_that_was_cut_is_finished_although_no_node_has_proven_the_target(lab, monkeypatch):
    lab.load("incident_e", nodes=SMALL)
    set_registry_sources(lab, {"insecureRegistries": ["registry.example.com"]})
    lab.settle()

    def cut(host, script):
        raise HostError("the stream was cut")

    with monkeypatch.context() as patch:
        patch.setattr(Host, "run_once", cut)
        assert "the stream was cut" in run("recover_nodes", lab, max_reboots=2)["msg"]
    assert succeeds("recover_nodes", lab, max_reboots=2)["status"] == "healthy"
    assert_healthy(lab, {"worker-0": 1, "worker-1": 1})


@pytest.mark.thorough
def test_a_node_that_does_not_come_back_stops_the_run_before_the_next_node_but_not_later_runs(lab):
    lab.load("healthy", "4.20", nodes=SMALL)
    first, second = drift(lab, "worker-0"), drift(lab, "worker-1")
    first.faults.stays_off = True
    result = run("recover_nodes", lab, drift_repair="force", max_reboots=2, timeout=5)
    assert "waiting for worker-0 to reboot into" in result["msg"]
    lab.wait_for(lambda: not first.powered)
    assert (rebooted(lab), second.sessions) == ({"worker-0": 1}, [])
    succeeds("restore_node_files", lab, nodes=["worker-1"])


def test_an_older_os_is_never_forced_onto_a_node(lab):
    lab.load("healthy", "4.20", nodes={"master": 0, "worker": 1})
    machine, newer = lab.machines["worker-0"], lab.target("worker")
    annotations = {"machineconfiguration.openshift.io/release-image-version": "4.20.100"}
    metadata = {"name": f"rendered-worker-{'f' * 32}", "annotations": annotations}
    lab.api.create({**newer, "metadata": metadata, "spec": {**newer["spec"], "osImageURL": "quay.io/lab/os:newer"}})
    with lab.lock:
        machine.host.booted = machine.host.booted._replace(image="quay.io/lab/os:newer")
        machine.restart_daemon()
    await_reason(lab, "worker-0", "expected target osImageURL")
    refused("recover_nodes", lab, "downgrades are not supported")


@pytest.mark.thorough
def test_a_node_that_is_down_on_a_deleted_config_gets_that_back_first(lab):
    lab.load("incident_e", nodes=SMALL)
    set_registry_sources(lab, None)
    lab.settle()
    lab.api.delete("MachineConfig", lab.machines["worker-0"].annotation("desiredConfig"))
    succeeds("remediate", lab, max_reboots=1)
    assert_healthy(lab, {"worker-0": 1})


@pytest.mark.thorough
def test_incident_d_on_every_node_of_the_rollout(lab):
    lab.load("incident_d", "4.6", nodes={"master": 3})
    for machine in lab.machines:
        machine.faults.keeps_empty_dropins = True
    assert succeeds("remediate", lab, **{**CONSENT, "max_reboots": 2})["status"] == "healthy"
    assert_healthy(lab, {"master-1": 1, "master-2": 1})
    assert not any(machine.disk.exists(PIVOT_DROPIN) for machine in lab.machines)


def test_a_file_whose_drift_is_ignored_is_not_overwritten_along_with_another(lab):
    lab.load("healthy", "4.20", nodes=SMALL)
    machine = drift(lab, "worker-0")
    with lab.lock:
        machine.disk.write(POLICY, "{}")
        machine.restart_daemon()
    lab.settle()
    other = POLICY if REGISTRIES in machine.annotation("reason") else REGISTRIES
    refused("recover_nodes", lab, f"would overwrite {other}", ignore=[f"node_config_drift:{other}"])


@pytest.mark.thorough
def test_a_restored_node_may_reboot_for_an_update_while_it_is_checked_again(lab, monkeypatch):
    lab.load("healthy", "4.20", nodes={"master": 0, "worker": 1})
    machine = drift(lab, "worker-0")

    def overtaken(*arguments):
        monkeypatch.undo()
        change(lab, {"/etc/motd": "Welcome\n"})
        lab.wait_for(lambda: machine.annotation("desiredConfig") == name_of(lab.target("worker")), 60)
        raise HostError("the stream was cut")

    monkeypatch.setattr(files, "read_host", overtaken)
    succeeds("recover_nodes", lab)
    assert_healthy(lab, {"worker-0": 1})

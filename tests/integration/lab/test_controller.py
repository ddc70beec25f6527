"""The stand-in controller's harmful habits. These need no recordings; test_replay.py holds it to those."""

import uuid

import pytest
import yaml

from unstick_mco_lab import manifests, scenarios
from unstick_mco_lab.controller.ignition import files_of
from unstick_mco_lab.controller.kubelet_files import KUBELET_CONF
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.objects import annotation, condition, conditions_of, is_true, name_of, owners_of
from unstick_mco_lab.real import Upstream

pytestmark = pytest.mark.skipif(bool(Upstream.from_environment()), reason="these are about the stand-in")
both_flavours = pytest.mark.parametrize("flavour", ["4.6", "4.20"])
GENERATED = "99-worker-generated-kubelet"


def max_pods(lab, pool="worker"):
    lab.settle()
    return yaml.safe_load(files_of(lab.target(pool))[KUBELET_CONF])["maxPods"]


def touch(lab, kind, name):
    lab.api.patch(kind, name, {"metadata": {"annotations": {"example.com/touched": uuid.uuid4().hex}}})


def pool(lab, name="worker"):
    return lab.api.get("MachineConfigPool", name)


def test_old_kubelet_configs_share_one_config_whose_new_owner_goes_unrendered(lab):
    lab.load("unrendered_kubelet_config", "4.6", nodes={})
    assert owners_of(lab.api.get("MachineConfig", GENERATED))[0]["name"] == "logrotation"
    assert max_pods(lab) == 300
    touch(lab, "MachineConfigPool", "worker")
    assert max_pods(lab) == 250
    lab.api.delete("KubeletConfig", "max-pods")
    lab.settle()
    assert lab.api.get("MachineConfig", GENERATED) is None
    assert conditions_of(lab.api.get("KubeletConfig", "logrotation"))[-1]["type"] == "Success"


def test_the_winner_after_an_old_controller_restarts_is_whichever_it_replays_last(lab):
    lab.load("three_kubelet_configs", "4.6", nodes={})
    for order, winners_value in ((sorted, 250), (lambda names: sorted(names, key="max-pods".__eq__), 300)):
        lab.controller.replay_order = order
        lab.restart_controller()
        lab.settle()
        touch(lab, "MachineConfigPool", "worker")
        assert max_pods(lab) == winners_value


@both_flavours
def test_a_deleted_config_returns_only_when_the_controllers_pod_is_deleted(lab, flavour):
    lab.load("generated_config_deleted", flavour, nodes={"master": 1})
    touch(lab, "KubeletConfig", "max-pods")
    assert max_pods(lab) == 250
    (pod,) = lab.api.list("Pod", MCO_NAMESPACE, "k8s-app=machine-config-controller")
    lab.api.delete("Pod", name_of(pod), MCO_NAMESPACE)
    assert max_pods(lab) == 300
    assert len(lab.api.list("Pod", MCO_NAMESPACE, "k8s-app=machine-config-controller")) == 1


@both_flavours
def test_a_stale_finalizer_deletes_another_owners_config(lab, flavour):
    lab.load("stale_finalizer", flavour, nodes={})
    assert owners_of(lab.api.get("MachineConfig", "99-master-generated-kubelet"))[0]["name"] == "master-qps"
    lab.api.delete("KubeletConfig", "master-burst-qps")
    lab.settle()
    assert lab.api.get("MachineConfig", "99-master-generated-kubelet") is None


@pytest.mark.thorough
def test_the_suffix_limit_fails_a_config_and_that_freezes_the_pool_silently(lab):
    lab.load("ten_kubelet_configs", "4.20", nodes={})
    lab.api.delete("KubeletConfig", "max-pods-3")
    scenarios.create(lab, manifests.kubelet_config("merged", "worker", {"maxPods": 400}))
    scenarios.change_workers(lab)
    assert max_pods(lab) == 209
    assert "(10) has been reached" in conditions_of(lab.api.get("KubeletConfig", "merged"))[-1]["message"]
    assert "/etc/motd" not in files_of(lab.target("worker"))
    assert not is_true(pool(lab), "Degraded")


def test_a_new_upgrade_deletes_a_config_whose_owner_is_not_synced_yet(lab):
    lab.load("three_kubelet_configs", "4.20", nodes={})
    winner = lab.api.get("MachineConfig", f"{GENERATED}-2")["metadata"]["uid"]
    lab.controller.replay_order = sorted
    lab.upgrade()
    assert max_pods(lab) == 300
    assert lab.api.get("MachineConfig", f"{GENERATED}-2")["metadata"]["uid"] != winner


def test_a_late_custom_pool_inherits_until_the_next_restart(lab):
    lab.load(scenarios.Scenario(scenarios.one_kubelet_config), "4.20", nodes={})
    lab.api.create(manifests.pool("gpu"))
    assert max_pods(lab, "gpu") == 300
    lab.restart_controller()
    assert max_pods(lab, "gpu") == 250


@both_flavours
@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"config": {"ignition": {"version": "9.9.9"}}}, "unknown version"),
        ({"files": {"etc/motd": ""}}, "path not absolute"),
        ({"kernelType": "bogus"}, "kernelType=bogus is invalid"),
    ],
)
def test_an_invalid_config_degrades_rendering_until_it_is_deleted(lab, flavour, spec, message):
    lab.load("healthy", flavour, nodes={})
    scenarios.create(lab, manifests.machine_config("50-bad", "worker", **spec))
    assert message in condition(pool(lab), "RenderDegraded")["message"]
    assert is_true(pool(lab), "Updated") and is_true(pool(lab), "Degraded")
    lab.api.delete("MachineConfig", "50-bad")
    lab.settle()
    assert not is_true(pool(lab), "Degraded")


def test_only_the_current_target_is_rendered_again(lab):
    lab.load("healthy", "4.6", nodes={})
    earlier = name_of(lab.target("worker"))
    scenarios.change_workers(lab)
    lab.settle()
    current = name_of(lab.target("worker"))
    for name in (earlier, current):
        lab.api.delete("MachineConfig", name)
    lab.settle()
    assert name_of(lab.target("worker")) == current
    assert lab.api.get("MachineConfig", earlier) is None


def test_a_frozen_controller_does_nothing_until_it_thaws(lab):
    lab.load("healthy", "4.6", nodes={})
    lab.controller.frozen = True
    scenarios.one_kubelet_config(lab)
    assert max_pods(lab) == 250
    lab.controller.frozen = False
    assert max_pods(lab) == 300


@both_flavours
def test_a_cordoned_node_holds_the_only_slot(lab, flavour):
    lab.load("cordoned_node", flavour, nodes={"worker": 2})
    assert pool(lab)["status"]["updatedMachineCount"] == 0
    assert is_true(pool(lab), "Updating") and not is_true(pool(lab), "Degraded")
    lab.api.patch("Node", "worker-0", {"spec": {"unschedulable": None}})
    lab.wait_for(lambda: not lab.problems())
    assert lab.reboots() == {"worker-0": 1, "worker-1": 1}


@pytest.mark.thorough
def test_a_budget_blocks_a_drain_and_an_uncordon_is_undone(lab):
    lab.load("blocked_drain", "4.20", nodes={"worker": 1})
    assert "violate the pod's disruption budget" in lab.controller.log()
    assert annotation(lab.api.get("Node", "worker-0"), "desiredDrain").startswith("drain-")
    lab.api.patch("Node", "worker-0", {"spec": {"unschedulable": None}})
    lab.wait_for(lambda: lab.api.get("Node", "worker-0")["spec"].get("unschedulable"))
    lab.api.patch("PodDisruptionBudget", "database", {"spec": {"minAvailable": 0}}, "shop")
    lab.wait_for(lambda: not lab.problems())
    assert lab.api.get("Pod", "database-0", "shop") is None

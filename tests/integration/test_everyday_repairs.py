"""What the everyday repairs do beyond their plain cases, which the proof and the suite have."""

import json
import re
import time

import pytest

from plugins.module_utils._engine import lease
from plugins.module_utils._sources import runs
from tests.integration.calls import CONSENT, call, operation_of
from tests.integration.config_cases import paused
from tests.integration.nodes import operate
from tests.integration.proof.cases import CASES, journals, leftovers
from tests.integration.proof.record_journals import stored_run
from unstick_mco_lab import scenarios
from unstick_mco_lab.manifests import digest_mirrors, kubelet_config, runtime_config
from unstick_mco_lab.objects import name_of
from unstick_mco_lab.scenarios import Scenario

thorough = pytest.mark.thorough
MIRRORS = {"quay.io/app": "mirror.example.com/app"}
# The object as it was, or None for a new one; and its bad spec.
CHANGES = {
    "new KubeletConfig": (None, kubelet_config("tuning", "worker", {"cpuManagerPolicy": "Static"})),
    "edited KubeletConfig": (
        kubelet_config("tuning", "worker", {"maxPods": 300}),
        kubelet_config("tuning", "worker", {"maxPods": 400, "cpuManagerPolicy": "Static"}),
    ),
    "edited ContainerRuntimeConfig": (
        runtime_config("tuning", "worker", {"pidsLimit": 2048}),
        runtime_config("tuning", "worker", {"pidsLimit": 5}),
    ),
    "new mirror set": (None, digest_mirrors("mirrors", {"quay.io/app": "https://mirror.example.com"})),
    "edited mirror set": (
        digest_mirrors("mirrors", MIRRORS),
        digest_mirrors("mirrors", {**MIRRORS, "quay.io/b": "https://mirror.example.com"}),
    ),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name == "edited KubeletConfig" else thorough) for name in CHANGES]
)
def test_a_change_is_taken_back(lab, name):
    earlier, bad = CHANGES[name]
    lab.load(Scenario(lambda lab: scenarios.create(lab, *filter(None, [earlier]))), "4.20", operate.SMALL)
    good, ref = name_of(lab.target("worker")), f"{bad['kind']}/{name_of(bad)}"
    if earlier:
        lab.api.patch(bad["kind"], name_of(bad), {"spec": bad["spec"]})
    else:
        lab.api.create(bad)
    lab.settle()
    lab.age(3600)
    (offer,) = operate.refused("revert_change", lab, "someone's own object")["report"]["plan"]["offers"]
    assert offer["variables"]["mco_revert"] == [ref]
    took_it = {machine.name: 1 for machine in lab.machines if machine.annotation("desiredConfig") != good}

    operate.succeeds(
        "revert_change", lab, **{key.removeprefix("mco_"): value for key, value in offer["variables"].items()}
    )

    operate.assert_healthy(lab, took_it)
    assert name_of(lab.target("worker")) == good
    assert (lab.api.get(bad["kind"], name_of(bad)) or {}).get("spec") == (earlier or {}).get("spec")


@thorough
def test_an_edit_of_the_image_is_taken_back(lab):
    earlier = {"insecureRegistries": ["lab.example.com"], "blockedRegistries": ["docker.io"]}
    lab.load(Scenario(lambda lab: scenarios.set_registry_sources(lab, earlier)), "4.20", operate.SMALL)
    scenarios.set_registry_sources(lab, {"insecureRegistries": ["https://new.example.com"], "blockedRegistries": None})
    lab.settle()
    operate.succeeds("revert_change", lab, revert=["Image/cluster"], **CONSENT)
    assert lab.api.get("Image", "cluster")["spec"]["registrySources"] == earlier


@thorough
def test_a_rolling_restart_never_leaves_the_workload_without_a_ready_pod(lab, proxy):
    options, fewest = CASES["restart_workload"].load(lab), []
    proxy.rule = lambda exchange: fewest.append(
        sum(
            pod["status"].get("phase") == "Running" and "deletionTimestamp" not in pod["metadata"]
            for pod in lab.cache.list("Pod", "shop")
        )
    )
    assert not call(operation_of("unblock_drains"), lab, **options, **proxy.connection).get("failed")
    operate.assert_healthy(lab, {"worker-0": 1, "worker-1": 1})
    assert min(fewest) == 1 and {write.resource for write in lab.writes()} & {"pods", "poddisruptionbudgets"} == set()


@thorough
def test_a_restart_whose_pod_finds_no_room_is_called_off(lab):
    options = CASES["restart_workload"].load(lab)
    lab.api.patch_status("Node", "worker-1", {"allocatable": {"pods": "1"}})
    (pod,) = map(name_of, lab.api.list("Pod", "shop"))
    result = call(operation_of("unblock_drains"), lab, **options, settle_timeout=8)
    assert "called off" in result["msg"]
    lab.wait_for(lambda: list(map(name_of, lab.cache.list("Pod", "shop"))) == [pod], 30)
    assert (operate.rebooted(lab), leftovers(lab)) == ({}, [])


def test_a_pause_that_is_lifted_while_the_controller_renders_is_put_back(lab, proxy):
    options = CASES["merge_4.20"].load(lab)

    def rule(exchange):
        merged = len(lab.cache.list("KubeletConfig")) == 1 and exchange.command == "GET" and "pools?" in exchange.path
        if merged and all(entry == "done" for entry in states(lab)):
            proxy.rule = lambda exchange: None
            operate.pause(lab, "worker", False)

    proxy.rule = rule
    result = call(operation_of("merge_kubelet_configs"), lab, **options, **proxy.connection)
    assert "someone unpaused pool worker" in result["msg"]
    assert call(operation_of("remediate"), lab, **options)["report"]["run"]["error"] == "" and paused(lab) == set()


def states(lab):
    (run_id,) = journals(lab)
    (secret,) = stored_run(lab, run_id)
    return re.findall(r'"state": "(planned|begun|done)"', json.dumps(secret["journal"]))


@thorough
def test_a_run_outlasts_the_api_of_a_single_node_and_keeps_its_lease(lab, proxy, monkeypatch):
    options, machine, lost = CASES["single_node"].load(lab), lab.machines["master-0"], []
    for module in (lease, runs):
        monkeypatch.setattr(module, "LEASE_SECONDS", 5)
    monkeypatch.setattr(lab.machines.timing, "reboot", 15)
    assert "mco_allow_downtime" in str(operate.refused("remediate", lab, "single-node")["report"]["plan"]["offers"])

    def rule(exchange):
        # The API goes at the first moment that it could: once the pool is released.
        if not machine.powered or (
            not lost and lab.writes() and machine.annotation("desiredConfig") != machine.annotation("currentConfig")
        ):
            lost.append(time.monotonic())
            exchange.reset()

    proxy.rule = rule
    result = call(operation_of("remediate"), lab, **options, **proxy.connection)
    assert (result.get("msg"), result["status"], lab.reboots(), leftovers(lab)) == (
        None,
        "healthy",
        {"master-0": 1},
        [],
    )
    assert lost[-1] - lost[0] > lease.LEASE_SECONDS

"""Each incident's scenario shows what docs/incidents.md describes."""

import pytest

from unstick_mco_lab.objects import annotation, condition, generated_by, is_true, name_of
from unstick_mco_lab.scenarios import SCENARIOS

# CI loads the same scenarios to diagnose and repair them.
pytestmark = pytest.mark.thorough


def operator_complaint(lab):
    return condition(lab.api.get("ClusterOperator", "machine-config"), "Degraded")["message"]


def stale_configs(lab):
    sources = [config for config in lab.api.list("MachineConfig") if not name_of(config).startswith("rendered-")]
    return {name_of(config) for config in sources if generated_by(config) not in (None, lab.release.controller_hash)}


def pools_that_are(lab, kind):
    return {name_of(pool) for pool in lab.api.list("MachineConfigPool") if is_true(pool, kind)}


def reasons(lab):
    return " ".join(annotation(node, "reason") for node in lab.api.list("Node"))


@pytest.mark.parametrize("flavour", ["4.6", "4.20"])
def test_a_healthy_cluster_upgrades_with_one_reboot_each(lab, flavour):
    lab.load("healthy", flavour, nodes={"master": 3, "worker": 1, "infra": 1})
    assert pools_that_are(lab, "Updated") == {"master", "worker", "infra"}
    assert not lab.problems() and not operator_complaint(lab)
    lab.upgrade()
    lab.settle()
    assert set(lab.reboots().values()) == {1}
    assert not lab.problems() and not lab.machines.undrained_reboots()
    assert [entry["state"] for entry in lab.api.get("ClusterVersion", "version")["status"]["history"]] == [
        "Completed"
    ] * 2


def test_incident_a_shows_only_in_the_cluster_operator(lab):
    lab.load("incident_a", "4.6")
    assert stale_configs(lab) == {
        "99-master-generated-kubelet",
        "99-master-generated-registries",
        "99-worker-generated-registries",
    }
    assert "controller version mismatch for 99-master-generated-kubelet" in operator_complaint(lab)
    assert pools_that_are(lab, "Updated") == {"master", "worker", "infra"}


def test_incident_a_in_old_names(lab):
    lab.load("incident_a_old_names")
    uid = lab.api.get("MachineConfigPool", "master")["metadata"]["uid"]
    assert {f"99-master-{uid}-kubelet", f"99-master-{uid}-registries"} < stale_configs(lab)


def test_incident_a_stops_a_new_controller_rendering(lab):
    lab.load("incident_a", "4.20")
    assert pools_that_are(lab, "RenderDegraded") == pools_that_are(lab, "Updated") == {"master", "worker", "infra"}


def test_incident_b_fails_pulls_through_a_proxy_that_is_gone(lab):
    lab.load("incident_b")
    assert "proxyconnect" in reasons(lab)
    assert not lab.api.get("Proxy", "cluster").get("status")


def test_incident_c_has_pools_that_inherit_from_an_empty_one(lab):
    lab.load("incident_c", "4.6")
    assert lab.api.get("MachineConfigPool", "worker")["status"]["machineCount"] == 0
    assert len(lab.api.list("KubeletConfig")) == 3
    for pool in ("infra", "router-pre", "worker-pre", "worker-pro"):
        sources = lab.api.get("MachineConfigPool", pool)["spec"]["configuration"]["source"]
        assert "99-worker-generated-kubelet" in [source["name"] for source in sources]


def test_incident_d_degrades_a_node_over_a_drop_in(lab):
    lab.load("incident_d", "4.6")
    assert "content mismatch for file" in reasons(lab) and "10-mco-default-env.conf" in reasons(lab)
    assert not is_true(lab.api.get("ClusterOperator", "machine-config"), "Upgradeable")


def test_incident_e_takes_two_nodes_down_and_degrades_no_pool(lab):
    lab.load("incident_e", "4.6")
    down = {name_of(node): annotation(node, "state") for node in lab.api.list("Node") if not is_true(node, "Ready")}
    assert down == {"master-0": "Working", "worker-0": "Working"}
    assert not pools_that_are(lab, "Degraded")


@pytest.mark.parametrize(
    ("name", "flavour"), [(name, flavour) for name, s in SCENARIOS.items() for flavour in s.flavours]
)
def test_every_scenario_loads_and_then_stays_still(lab, name, flavour):
    lab.load(name, flavour)
    lab.settle()
    assert not any(lab.reboots().values())

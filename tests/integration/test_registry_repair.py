import json

import pytest

from plugins.module_utils._mco.generators.registry_files import POLICY_JSON, REGISTRIES_CONF
from plugins.module_utils._mco.machine_configs import MachineConfig
from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from plugins.module_utils._operations.repairing import CLEAN_REGISTRY_SOURCES
from tests.integration.calls import CONSENT, call

INTERNAL = "image-registry.openshift-image-registry.svc:5000"


def holds(result):
    return {
        hold["variable"]: hold["choices"] for repair in result["report"]["plan"]["repairs"] for hold in repair["holds"]
    }


def sources(lab):
    return lab.api.get("Image", "cluster")["spec"]["registrySources"]


@pytest.mark.parametrize("flavour", [pytest.param("4.6", marks=pytest.mark.thorough), "4.20"])
def test_an_allow_list_survives_only_with_each_choice_and_consent(lab, flavour):
    lab.load("both_registry_lists", flavour)
    lab.api.patch_status("Image", "cluster", {"status": {"internalRegistryHostname": INTERNAL}})
    assert holds(call(CLEAN_REGISTRY_SOURCES, lab, **CONSENT)) == {"mco_registry_keep": ["allowed", "blocked"]}
    (needed,) = holds(call(CLEAN_REGISTRY_SOURCES, lab, registry_keep="allowed", **CONSENT))["mco_registry_allow"]
    assert INTERNAL in needed
    choices = {"registry_keep": "allowed", "registry_allow": needed}
    count = len(lab.api.list("Node"))
    assert holds(call(CLEAN_REGISTRY_SOURCES, lab, **choices)) == {
        "mco_max_reboots": [count],
        "mco_allow_control_plane": [True],
    }
    assert lab.writes() == []

    result = call(CLEAN_REGISTRY_SOURCES, lab, **choices, max_reboots=count, allow_control_plane=True)

    assert (result["changed"], result["status"], result["report"]["run"]["reboots_released"]) == (
        True,
        "healthy",
        count,
    )
    assert sources(lab) == {"allowedRegistries": ["quay.io", *needed]}
    policy = json.loads(MachineConfig(lab.target("infra")).text_of(POLICY_JSON))
    assert (policy["default"], set(policy["transports"]["docker"])) == ([{"type": "reject"}], {"quay.io", *needed})
    assert lab.problems() == {}
    assert max(lab.reboots().values()) <= 1
    lab.mark()
    assert not call(CLEAN_REGISTRY_SOURCES, lab, **choices, **CONSENT)["changed"]
    assert lab.writes() == []


def test_an_entry_that_never_reached_the_nodes_costs_no_reboot(lab):
    lab.load("refused_registry_entry")
    result = call(CLEAN_REGISTRY_SOURCES, lab)
    assert (result["changed"], result["status"], sources(lab)) == (True, "healthy", {})
    assert sum(lab.reboots().values()) == 0


def test_a_pool_that_someone_else_paused_stays_paused_and_costs_nothing(lab):
    lab.load("unexpanded_registry_entry", "4.6")
    lab.api.patch("MachineConfigPool", "worker", {"spec": {"paused": True}})
    predicted = call(DIAGNOSIS_INFO, lab)["plan"]["repairs"][0]["reboots"]

    result = call(CLEAN_REGISTRY_SOURCES, lab, **CONSENT)

    lab.settle()
    assert not result.get("failed")
    assert {name for name, count in lab.reboots().items() if count} == set(predicted)
    assert predicted and not any(name.startswith("worker") for name in predicted)
    paused = {pool["metadata"]["name"] for pool in lab.api.list("MachineConfigPool") if pool["spec"].get("paused")}
    assert paused == {"worker"}
    text = MachineConfig(lab.target("worker")).text_of(REGISTRIES_CONF)
    assert "registry.example.com" in text and "$" not in text


@pytest.mark.thorough
def test_the_empty_entry_goes_although_two_nodes_are_down(lab):
    lab.load("incident_e")
    good = lab.api.get("MachineConfigPool", "master")["status"]["configuration"]["name"]
    assert holds(call(CLEAN_REGISTRY_SOURCES, lab))["mco_max_reboots"] == [2]

    result = call(CLEAN_REGISTRY_SOURCES, lab, max_reboots=2, allow_control_plane=True)

    assert lab.target("master")["metadata"]["name"] == good
    assert (result["status"], result.get("failed")) == ("stuck", None)
    assert "node_down_in_update" in {finding["rule"] for finding in result["report"]["findings"]}

"""Incidents B, D and E, each from broken to healthy in one run."""

import pytest

from tests.integration.calls import CONSENT
from tests.integration.nodes.operate import annotate, assert_healthy, await_reason, cordon, refused, run, succeeds
from unstick_mco_lab.nodes.disk import FORCE_FILE, REGISTRIES
from unstick_mco_lab.nodes.faults import PIVOT_DROPIN
from unstick_mco_lab.objects import name_of
from unstick_mco_lab.scenarios import set_registry_sources


def remediate_as_planned(lab):
    """The plan is the same everywhere, is made without the hosts, and its cost is enough."""
    plan = run("health_check", lab)["report"]["plan"]
    consent = {"max_reboots": plan["reboots"], "allow_control_plane": True}
    preview = succeeds("remediate", lab, check_mode=True, diff=True, **consent)
    assert preview["report"]["plan"]["digest"] == plan["digest"]
    assert (lab.writes(), [session for machine in lab.machines for session in machine.sessions]) == ([], [])
    assert succeeds("remediate", lab, approved_plan=plan["digest"], **consent)["status"] == "healthy"
    assert not succeeds("remediate", lab, **consent)["changed"]
    return plan


@pytest.mark.thorough
def test_e_costs_two_reboots(lab):
    lab.load("incident_e")
    refused("recover_nodes", lab, "its cause comes first")
    refused("revive_node", lab, "its cause comes first", nodes=["worker-0"])
    assert remediate_as_planned(lab)["reboots"] == 2
    assert_healthy(lab, {"master-0": 1, "worker-0": 1})


@pytest.mark.thorough
@pytest.mark.parametrize("flavour", ["4.6", "4.20"])
def test_d_needs_no_reboot_of_its_own(lab, flavour):
    lab.load("incident_d", flavour, nodes={"master": 3})
    assert "an MCO bug" in run("health_check", lab)["report"]["findings"][0]["summary"]
    remediate_as_planned(lab)
    assert_healthy(lab, {"master-1": 1, "master-2": 1})
    assert not lab.machines["master-0"].disk.exists(PIVOT_DROPIN)


@pytest.mark.thorough
def test_b_reboots_each_node_once_and_never_meets_the_missing_repository(lab):
    lab.load("incident_b", nodes={"master": 3, "worker": 1})
    refused("recover_nodes", lab, "its cause comes first")
    remediate_as_planned(lab)
    assert_healthy(lab, {machine.name: 1 for machine in lab.machines})


@pytest.mark.thorough
def test_e_half_mended_by_hand_and_by_the_recipe_with_the_wrong_quotes(lab):
    lab.load("incident_e", nodes={"master": 0, "worker": 3})
    set_registry_sources(lab, None)
    lab.settle()
    machine = lab.machines["worker-0"]
    with lab.lock:
        machine.disk.write(REGISTRIES, "# mended by hand\n")
        machine.host.start("crio.service")
        machine.host.start("kubelet.service")
    await_reason(lab, "worker-0", "content mismatch")
    refused("restore_node_files", lab, "would break worker-0 again", nodes=["worker-0"])
    annotate(lab, "worker-0", currentConfig="$CORRECT_RENDER", desiredConfig="$CORRECT_RENDER", state="Done")
    await_reason(lab, "worker-0", "not found")
    succeeds("recover_nodes", lab, max_reboots=2)
    assert_healthy(lab, {"worker-0": 1})


@pytest.mark.thorough
@pytest.mark.parametrize("entries", [["quay.io/team"], ["https://quay.io", "docker.io"]])
def test_e_by_way_of_a_search_registry(lab, entries):
    lab.load("healthy", "4.20", nodes={"master": 0, "worker": 2})
    set_registry_sources(lab, {"containerRuntimeSearchRegistries": entries})
    lab.wait_for(lambda: lab.reboots()["worker-0"], 60)
    lab.settle()
    lab.mark()
    assert "CRI-O cannot start" in run("health_check", lab)["report"]["findings"][0]["summary"]
    remediate_as_planned(lab)
    assert_healthy(lab, {"worker-0": 1, **({"worker-1": 1} if len(entries) > 1 else {})})


@pytest.mark.thorough
def test_the_popular_recipe_leaves_a_green_node_with_a_wrong_disk_and_ours_does_not(lab):
    lab.load("healthy", "4.20", nodes={"master": 1, "worker": 2})
    target = name_of(lab.target("worker"))
    for name in ("worker-0", "worker-1"):
        lab.machines[name].disk.write(REGISTRIES, "# edited\n")
        await_reason(lab, name, "content mismatch")
    with lab.lock:
        lab.machines["worker-0"].disk.write(FORCE_FILE, "")
        annotate(lab, "worker-0", currentConfig=target, desiredConfig=target, state="Done", reason="")
        cordon(lab, "worker-0", False)
    lab.settle()
    refused("reannotate_node", lab, "must not pass for done", nodes=["worker-1"], rewrite="all")

    succeeds("recover_nodes", lab, **CONSENT)
    assert lab.machines["worker-0"].annotation("state") == "Done"
    assert lab.problems() == {"worker-0": [f'content mismatch for file "{REGISTRIES}"', f"{FORCE_FILE} is left behind"]}

    assert succeeds("restore_node_files", lab, nodes=["worker-0"])["changed"]
    assert_healthy(lab, {})
    assert not succeeds("restore_node_files", lab, nodes=["worker-0"])["changed"]

"""merge_kubelet_configs, fix_generated_configs and undo, against the stand-in controller."""

import pytest

from plugins.module_utils._operations.custom_configs import FIX_GENERATED_CONFIGS, MERGE_KUBELET_CONFIGS
from plugins.module_utils._operations.repairing import CLEAN_DAEMON_ENV, CLEAN_REGISTRY_SOURCES, REMEDIATE
from plugins.module_utils._operations.undoing import UNDO
from tests.integration.calls import CONSENT, call
from tests.integration.config_cases import (
    BURST,
    KEEP_ALLOWED,
    NODES,
    in_force,
    measure,
    owners,
    paused,
    targets,
)
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.manifests import kubelet_config
from unstick_mco_lab.scenarios import LOG_ROTATION, create, reserving

BUILD = "machineconfiguration.openshift.io/generated-by-controller-version"


def holds(result):
    return [hold for repair in result["report"]["plan"]["repairs"] for hold in repair["holds"]]


@pytest.mark.thorough
def test_one_run_repairs_both_causes_of_incident_a_with_the_old_names(lab):
    lab.load("incident_a_old_names", nodes=NODES)
    result = measure(lab, REMEDIATE, **KEEP_ALLOWED)[0]
    assert (result["status"], [spec["kubeletConfig"] for spec in owners(lab).values()]) == ("healthy", [BURST, BURST])

    held = call(UNDO, lab, check_mode=True, run_id=result["run_id"], **CONSENT)
    assert [hold["variable"] for hold in holds(held)] == ["mco_undo_unsafe"] * 2


@pytest.mark.thorough
def test_a_merge_is_held_without_consent_and_leaves_anothers_pause(lab):
    lab.load("incident_c", "4.20")
    lab.api.patch("MachineConfigPool", "infra", {"spec": {"paused": True}})
    held = call(MERGE_KUBELET_CONFIGS, lab)
    assert {hold["variable"] for hold in holds(held)} == {"mco_max_reboots", "mco_allow_control_plane"}
    assert (held["changed"], lab.writes()) == (False, [])

    run_id = call(MERGE_KUBELET_CONFIGS, lab, **CONSENT)["run_id"]

    assert {name: spec["kubeletConfig"] for name, spec in owners(lab).items()} == {
        "set-allocatable": {**LOG_ROTATION, **reserving("13Gi")},
        "set-allocatable-master": {**LOG_ROTATION, **reserving("5.5Gi")},
    }
    assert (paused(lab), max(lab.reboots().values())) == ({"infra"}, 1)
    assert [(run["id"], run["state"]) for run in call(UNDO, lab)["runs"]] == [(run_id, "finished")]

    lab.api.patch("KubeletConfig", "set-allocatable", {"spec": {"kubeletConfig": {"containerLogMaxFiles": 9}}})
    lab.mark()
    refused = call(UNDO, lab, run_id=run_id, **CONSENT)
    assert "KubeletConfig/set-allocatable has been changed since" in refused["msg"]
    assert lab.writes() == []


@pytest.mark.thorough
@pytest.mark.parametrize("recovery_hint", ["undo", "resume"])
def test_a_merge_that_never_settles_stays_paused_until_it_is_resumed_or_undone(lab, recovery_hint):
    lab.load("three_kubelet_configs", "4.6", NODES)
    before = owners(lab), targets(lab)
    lab.controller.frozen = True
    stalled = call(MERGE_KUBELET_CONFIGS, lab, settle_timeout=1, **CONSENT)
    lab.controller.frozen = False
    lab.settle()
    assert f"unstick.mco.undo with -e mco_run_id={stalled['run_id']}" in stalled["msg"]
    assert (paused(lab), sum(lab.reboots().values())) == ({"worker", "infra"}, 0)

    if recovery_hint == "undo":
        result = call(UNDO, lab, run_id=stalled["run_id"])
        assert (owners(lab), targets(lab)) == before
    else:
        result = call(MERGE_KUBELET_CONFIGS, lab, **CONSENT)
        assert in_force(lab, "infra").items() >= {**LOG_ROTATION, "maxPods": 300, "memory": "13Gi"}.items()

    assert (result.get("msg"), paused(lab), lab.problems()) == (None, set(), {})
    assert max(lab.reboots().values()) == (recovery_hint == "resume")
    assert {run["state"] for run in call(UNDO, lab)["runs"]} == {"finished"}


def test_a_config_that_stays_stale_restarts_the_controller(lab):
    lab.load("healthy", "4.6", NODES)
    lab.api.patch("MachineConfig", "99-master-generated-registries", {"metadata": {"annotations": {BUILD: "0" * 40}}})
    lab.age(3600)

    result = call(FIX_GENERATED_CONFIGS, lab)

    requests = [(request.verb, request.resource) for request in lab.requests()]
    assert requests.index(("get", "pods/log")) < requests.index(("delete", "pods"))
    assert (result.get("msg"), result["status"], sum(lab.reboots().values())) == (None, "healthy", 0)
    assert "restart the controller" in " ".join(call(UNDO, lab, run_id=result["run_id"])["not_undone"])


@pytest.mark.thorough
def test_a_registry_repair_is_undone(lab):
    lab.load("unexpanded_registry_entry", "4.20", NODES)
    before = lab.api.get("Image", "cluster")["spec"], targets(lab)
    run_id = call(CLEAN_REGISTRY_SOURCES, lab, **CONSENT)["run_id"]
    measure(lab, UNDO, run_id=run_id, undo_unsafe=True, fail_on="never")
    assert (lab.api.get("Image", "cluster")["spec"], targets(lab)) == before


@pytest.mark.thorough
def test_the_daemons_variables_are_put_back_and_their_password_is_not_shown(lab):
    def variables():
        return lab.api.get("DaemonSet", "machine-config-daemon", MCO_NAMESPACE)["spec"]["template"]["spec"][
            "containers"
        ]

    lab.load("stale_daemon_proxy", "4.6", NODES)
    before = variables()
    run_id = call(CLEAN_DAEMON_ENV, lab)["run_id"]
    assert variables() != before

    result = call(UNDO, lab, diff=True, run_id=run_id, undo_unsafe=True)

    assert (result["changed"], variables()) == (True, before)
    assert "must-not-leak" not in str(result)
    for unknown, words in (("20200101-000000-abcdef", "no run"), ("../x", "not the id")):
        assert words in call(UNDO, lab, run_id=unknown)["msg"]


@pytest.mark.thorough
def test_a_merge_keeps_an_empty_resolv_conf(lab):
    lab.load("healthy", "4.20", nodes={"master": 3, "worker": 1})
    for name, settings in (("pods", {"maxPods": 300}), ("resolver", {"resolvConf": ""})):
        create(lab, kubelet_config(name, "worker", settings))
    lab.settle()
    assert not call(MERGE_KUBELET_CONFIGS, lab, **CONSENT).get("failed")
    lab.settle()
    assert in_force(lab, "worker").items() >= {"maxPods": 300, "resolvConf": ""}.items()

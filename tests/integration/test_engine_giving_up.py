"""A repair that achieves nothing leaves no pool paused, unless unpausing would do harm."""

import pytest

from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from plugins.module_utils._operations.repairing import REMEDIATE
from tests.integration.calls import CONSENT, call
from tests.integration.config_cases import paused, targets
from tests.integration.proof.cases import NODES, leftovers, set_sources
from unstick_mco_lab.manifests import image_policy, machine_config
from unstick_mco_lab.process import poll

BUILD = "machineconfiguration.openshift.io/generated-by-controller-version"
FATAL = machine_config("99-zz-fatal", "worker", {"/etc/containers/registries.conf": "[[registry]]\ninsecure = true\n"})


def refused_unseen(lab):
    """The controller refuses the lists for a policy, which an account with the roles of release 1.0.0 cannot read."""
    lab.load("healthy", "4.20", NODES)
    role = lab.api.get("ClusterRole", "unstick-mco-diagnose")
    for rule in role["rules"]:
        rule["resources"] = [name for name in rule["resources"] if "imagepolicies" not in name]
    lab.api.update(role)
    set_sources(lab, {"blockedRegistries": ["apps.example.com"]})
    lab.settle()
    lab.api.create(image_policy("shop", ["apps.example.com/shop"]))
    lab.api.patch("MachineConfig", "99-worker-generated-registries", {"metadata": {"annotations": {BUILD: "0" * 40}}})
    lab.settle()
    lab.age(3600)
    poll(lambda: "may not list" in str(call(DIAGNOSIS_INFO, lab)), "the role to take effect")


@pytest.mark.thorough
def test_a_restart_that_changes_nothing_leaves_nothing_behind(lab):
    refused_unseen(lab)
    before = targets(lab)
    result = call(REMEDIATE, lab, settle_timeout=1, **CONSENT)
    assert "is not yet written" in result["msg"] and "has left no pool paused" in result["msg"]
    assert (result["status"], leftovers(lab), targets(lab)) == ("stuck", [], before)


def test_a_render_that_never_comes_leaves_no_pool_paused_and_one_update_to_come(quick):
    set_sources(quick, {"insecureRegistries": ["", "plain.example.com"]})
    quick.settle()
    quick.controller.frozen = True
    result = call(REMEDIATE, quick, settle_timeout=1, **CONSENT)
    assert "has left no pool paused" in result["msg"] and leftovers(quick) == []
    quick.controller.frozen = False
    quick.settle()
    assert set(quick.machines.updates().values()) == {1}
    quick.scenario = None


def test_the_gate_still_keeps_a_pool_paused_and_the_run_says_why(quick, proxy):
    set_sources(quick, {"insecureRegistries": ["", "plain.example.com"]})
    quick.settle()
    quick.controller.frozen, quick.scenario = True, None
    proxy.once("PATCH", "/images/", lambda exchange: quick.api.create(FATAL))
    result = call(REMEDIATE, quick, settle_timeout=1, **proxy.connection, **CONSENT)
    assert paused(quick) == {"worker"}
    assert "has left worker paused" in result["msg"] and "99-zz-fatal" in result["msg"].partition("is unpaused")[2]


@pytest.mark.parametrize("status", [403, pytest.param(422, marks=pytest.mark.thorough)])
def test_a_pause_that_admission_denies_leaves_the_other_pools_as_they_were(quick, proxy, status):
    def deny(exchange):
        if exchange.command == "PATCH" and "/machineconfigpools/worker" in exchange.path:
            exchange.answer(status)

    proxy.rule = deny
    result = call(REMEDIATE, quick, **proxy.connection, **CONSENT)
    assert "machineconfigpools/worker failed" in result["msg"] and leftovers(quick) == []
    assert [write for write in quick.writes() if write.resource == "images"] == []


@pytest.mark.thorough
def test_a_pool_that_cannot_be_unpaused_does_not_keep_the_others_paused(quick, proxy):
    def deny(exchange):
        if "/machineconfigpools/master" in exchange.path and b'"value": false' in exchange.body:
            exchange.answer(403)

    proxy.rule = deny
    result = call(REMEDIATE, quick, **proxy.connection, **CONSENT)
    assert (paused(quick), "has left master paused" in result["msg"]) == ({"master"}, True)
    assert (call(REMEDIATE, quick)["status"], leftovers(quick)) == ("healthy", [])

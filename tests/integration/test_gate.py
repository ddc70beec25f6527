"""A fatal config stands behind each repair, before or during its run, and no Ready node ever goes down."""

import random

import pytest

from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from plugins.module_utils._operations.repairing import REMEDIATE
from plugins.module_utils._operations.undoing import UNDO
from tests.integration.calls import CONSENT, call, operation_of
from tests.integration.config_cases import paused
from tests.integration.nodes import operate
from tests.integration.proof.cases import CASES, NODES, leftovers
from unstick_mco_lab import scenarios
from unstick_mco_lab.controller.rollout import is_ready
from unstick_mco_lab.manifests import kubelet_config, machine_config
from unstick_mco_lab.objects import name_of
from unstick_mco_lab.scenarios import Scenario

NAME = "zz-fatal"
FATAL_FILES = [
    {"/etc/containers/registries.conf.d/99-x.conf": '[[registry]]\nlocation = ""\n'},
    {"/etc/containers/registries.conf.d/99-x.conf": '[[registry]\nlocation = "quay.io'},
    {"/etc/containers/registries.conf.d/99-x.conf": '[[registry]]\nprefix = "quay.io"\nlocation = "https://quay.io"\n'},
]
CROSSED_THRESHOLDS = {"imageGCHighThresholdPercent": 50, "imageGCLowThresholdPercent": 70}
# Pruning and the removal of a finalizer let no node move. The rollouts have tests of their own.
REPAIRS = [name for name, case in CASES.items() if name not in ("prune", "finalizer") and case.module != "rollout"]
SAMPLED = [("registry", "during"), ("node_restore", "during"), ("node_uncordon", "before")]
BEFORE, DURING = "before", "during"


def fatal_config(dice, pool, may_be_kubelet):
    if may_be_kubelet and dice.random() < 0.5:
        return kubelet_config(NAME, pool, CROSSED_THRESHOLDS)
    return machine_config(NAME, pool, dice.choice(FATAL_FILES))


def ready_nodes(lab):
    return {name_of(node) for node in lab.api.list("Node") if is_ready(node)}


def rendered(lab, pool, config):
    """Creates the config, and waits until it is in the pool's target."""
    earlier = name_of(lab.target(pool))
    lab.api.create(config)
    lab.wait_for(lambda: name_of(lab.target(pool)) != earlier, 60)


def is_release(exchange):
    return b'"/spec/paused", "value": false' in exchange.body


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        pytest.param(name, moment, marks=() if (name, moment) in SAMPLED else pytest.mark.thorough)
        for name in REPAIRS
        for moment in (BEFORE, DURING)
    ],
)
def test_no_ready_node_goes_down(lab, proxy, name, moment):
    """The config arrives only where it cannot spread unaided: the pool is paused by the run, or has no free slot."""
    case, dice = CASES[name], random.Random(f"{name}/{moment}")
    options = case.load(lab)
    blocked = {node.rpartition("-")[0] for node in lab.problems()} & set(case.nodes)
    if name == "daemon_env":
        # Nothing is held up in this case. Here a drifted node keeps the config back.
        operate.drift(lab, "worker-0")
        blocked = {"worker"}
    pool = dice.choice(sorted(blocked)) if blocked else "master" if name in ("adopt", "single_node") else "worker"
    fatal, up, planted = fatal_config(dice, pool, bool(blocked)), ready_nodes(lab), []

    def plant():
        planted.append(fatal)
        rendered(lab, pool, fatal)

    def during_the_run(exchange):
        if planted or not exchange.is_write or "/events" in exchange.path or "/leases" in exchange.path:
            return
        if blocked and "/secrets" in exchange.path:
            # The second record of a node step is the last write before the one that frees the node.
            due = exchange.command == "PUT" or dice.random() < 0.5
        else:
            due = pool in paused(lab) and (is_release(exchange) or dice.random() < 0.3)
        if due:
            plant()

    if moment == BEFORE and blocked:
        plant()
    elif moment == BEFORE:
        # With no node to block it, the config waits behind a controller that has yet to render it.
        lab.controller.frozen = True
        planted.append(lab.api.create(fatal))
    else:
        proxy.rule = during_the_run
    lab.mark()

    result = call(operation_of(case.module), lab, **options, **proxy.connection, request_timeout=120)

    assert planted and NAME in f"{result.get('msg')} {operate.holds(result)}"
    if lab.controller.frozen:
        assert operate.cluster_writes(lab) == []
    lab.settle()
    assert up <= ready_nodes(lab)


def test_a_pool_stays_paused_for_a_config_that_arrived_in_the_run_until_that_is_gone(quick, proxy):
    proxy.once("PATCH", "/images/", lambda exchange: quick.api.create(machine_config(NAME, "worker", FATAL_FILES[0])))
    stopped = call(REMEDIATE, quick, **proxy.connection, **CONSENT)
    assert NAME in stopped["msg"] and "the nodes of worker get that config" in stopped["msg"]
    assert paused(quick) == {"worker"}

    quick.mark()
    report = call(DIAGNOSIS_INFO, quick, **proxy.connection, **CONSENT)
    assert NAME in call(REMEDIATE, quick, **CONSENT)["msg"]
    assert quick.writes() == []
    assert all(repair["held"] for repair in report["plan"]["repairs"])
    assert "oc patch" not in str(report)

    quick.api.delete("MachineConfig", NAME)
    result = call(REMEDIATE, quick)
    assert (result["status"], leftovers(quick), operate.rebooted(quick)) == ("healthy", [], {})


@pytest.mark.thorough
def test_a_config_that_waits_behind_stopped_rendering_is_named_in_the_preview(lab):
    def stop_rendering(lab):
        scenarios.both_registry_lists(lab)
        lab.settle()
        lab.upgrade()
        lab.settle()
        lab.api.create(machine_config(NAME, "master", FATAL_FILES[0]))

    lab.load(Scenario(disturb=stop_rendering), "4.20", NODES)
    assert NAME in operate.holds(call(REMEDIATE, lab, check_mode=True, registry_keep="blocked", **CONSENT))
    operate.refused("remediate", lab, NAME, registry_keep="blocked")


@pytest.mark.thorough
def test_undo_does_not_bring_a_fatal_config_back_even_if_told_to_be_unsafe(lab):
    options = CASES["incident_e"].load(lab)
    run_id = call(REMEDIATE, lab, **options)["run_id"]
    lab.settle()
    lab.mark()
    result = call(UNDO, lab, run_id=run_id, undo_unsafe=True, **CONSENT)
    assert "bad config: Image/cluster" in operate.holds(result)
    assert (operate.cluster_writes(lab), lab.problems()) == ([], {})

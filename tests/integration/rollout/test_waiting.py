"""A rollout that waits, as the other modules see it; and windows, for repairs too."""

import time
from datetime import datetime, timedelta, timezone

import pytest

from tests.integration.calls import CONSENT
from tests.integration.config_cases import paused
from tests.integration.nodes.operate import assert_healthy, rebooted, run
from tests.integration.proof.cases import leftovers, settings
from tests.integration.proof.killing import AFTER, Killer
from tests.integration.rollout.changes import MAX_PODS, MOTD, instructed, roll
from tests.schemas import valid
from unstick_mco_lab import scenarios
from unstick_mco_lab.manifests import machine_config

WORKERS = {"master": 0, "worker": 3}
EACH_ONCE = {"worker-0": 1, "worker-1": 1, "worker-2": 1}


def in_seconds(seconds):
    return (datetime.now(timezone.utc) + timedelta(seconds=seconds)).isoformat()


def rules(lab):
    report = valid(run("health_check", lab)["report"])
    return report["status"], [finding["rule"] for finding in report["findings"]]


def test_a_waiting_rollout_is_left_alone_and_the_next_run_goes_on(lab):
    lab.load("healthy", "4.20", WORKERS)
    digest = roll(lab, MOTD, check_mode=True)["report"]["plan"]["digest"]
    first = roll(lab, MOTD, canary_only=True, approved_plan=digest)
    told = valid(first["report"])["rollout"]
    assert (first.get("msg"), first["status"], told["paused_pools"]) == (None, "progressing", ["worker"])
    assert (told["passed"], told["left"]) == (["worker-0"], ["worker-1", "worker-2"])

    lab.mark()
    assert rules(lab) == ("progressing", ["run_in_progress"])
    assert run("preflight", lab)["failed"]
    for module, options in (
        ("remediate", {**CONSENT, "unpause": ["worker"]}),
        ("rollout", {**CONSENT, "manifests": [MOTD], "canary_only": True}),
    ):
        result = run(module, lab, **options)
        assert (result["changed"], result.get("msg"), result["status"]) == (False, None, "progressing")
    assert "is rolling out another change" in roll(lab, MAX_PODS)["msg"]
    assert lab.writes() == []

    assert roll(lab, MOTD, approved_plan=digest, max_reboots=2)["state"] == "done"
    assert_healthy(lab, {"worker-1": 1, "worker-2": 1})
    assert leftovers(lab) == []


@pytest.mark.thorough
def test_a_repair_beside_a_waiting_rollout_leaves_its_pause_and_costs_it_a_new_canary(lab):
    lab.load("three_kubelet_configs", "4.20", WORKERS)
    roll(lab, MOTD, canary_only=True)
    lab.mark()
    assert run("remediate", lab)["changed"]
    assert (rules(lab), rebooted(lab)) == (("progressing", ["run_in_progress"]), {})
    assert roll(lab)["state"] == "done"
    assert (lab.problems(), leftovers(lab)) == ({}, [])


@pytest.mark.thorough
def test_a_rollout_at_work_is_no_alarm_and_a_killed_one_is(lab, proxy):
    lab.load("healthy", "4.20", WORKERS)
    start, seen = settings(lab), []

    def is_fatal(moment, write):
        if moment == AFTER and "desiredConfig" in write.what:
            seen.append(rules(lab))
        return bool(seen)

    assert Killer(lab, proxy).run("rollout", {**CONSENT, "manifests": [MOTD]}, is_fatal) is None
    lab.settle()
    assert seen == [("progressing", ["run_in_progress"])]
    assert rules(lab) == ("at_risk", ["run_unfinished", "pool_paused"])
    refused = run("remediate", lab, **CONSENT)
    assert "only unstick.mco.rollout finishes" in refused["msg"] and not refused["changed"]
    assert run("undo", lab, run_id=refused["run_id"], **CONSENT)["status"] == "healthy"
    assert (settings(lab), rebooted(lab), leftovers(lab)) == (start, {"worker-0": 2}, [])


@pytest.mark.thorough
def test_a_change_that_someone_removes_is_not_reported_as_done(lab):
    lab.load("healthy", "4.20", WORKERS)
    run_id = roll(lab, MOTD, canary_only=True)["run_id"]
    lab.api.delete("MachineConfig", "50-motd")
    assert "is no longer as this rollout wrote it" in roll(lab)["msg"]
    assert rules(lab) == ("at_risk", ["rollout_stopped"])
    assert run("undo", lab, run_id=run_id, **CONSENT)["status"] == "healthy"


def with_slow_reboots(lab, scenario):
    lab.load(scenario, "4.20", WORKERS).machines.timing.reboot = 6


@pytest.mark.thorough
def test_no_node_is_started_that_would_not_be_back_in_time(lab):
    with_slow_reboots(lab, "healthy")
    shut = roll(lab, MOTD, finish_by=in_seconds(600))
    assert (shut["status"], shut["report"]["run"]["waits_for"], instructed(lab)) == ("progressing", "window", [])
    assert not roll(lab, MOTD, finish_by=in_seconds(-1))["changed"]

    # The first node proves slower than stated, and its time decides on the second.
    result = roll(lab, finish_by=in_seconds(11), node_time=1)
    assert (result.get("msg"), result["state"], instructed(lab)) == (None, "waiting", ["worker-0"])
    assert "as measured in this cluster" in " ".join(result["report"]["plan"]["repairs"][0]["notes"])
    assert roll(lab, finish_by=in_seconds(600))["state"] == "done"
    assert_healthy(lab, EACH_ONCE)


@pytest.mark.thorough
def test_remediate_keeps_to_the_window_too(lab):
    with_slow_reboots(lab, "three_kubelet_configs")
    shut = run("remediate", lab, **CONSENT, finish_by=in_seconds(600))
    assert (shut.get("msg"), shut["status"], paused(lab), rebooted(lab)) == (None, "progressing", {"worker"}, {})
    assert rules(lab) == ("progressing", ["run_in_progress"])

    deadline = time.time() + 22
    partly = run("remediate", lab, **CONSENT, finish_by=in_seconds(22), node_time=7)
    assert (partly.get("msg"), partly["status"], paused(lab)) == (None, "progressing", {"worker"})
    time.sleep(max(0, deadline - time.time()))
    left = lab.problems()
    assert 0 < len(left) < 3 and set(left).isdisjoint(rebooted(lab))

    assert "may be caused" in run("remediate", lab)["msg"]
    assert run("remediate", lab, max_reboots=len(left))["status"] == "healthy"
    assert_healthy(lab, EACH_ONCE)
    assert leftovers(lab) == []


@pytest.mark.thorough
def test_a_node_repair_that_would_end_too_late_is_held(lab):
    lab.load("node_down", "4.20")
    result = run("remediate", lab, **CONSENT, finish_by=in_seconds(60))
    assert (result["changed"], "mco_finish_by" in result["msg"], lab.writes()) == (False, True, [])


@pytest.mark.thorough
def test_a_node_whose_drain_would_block_is_no_canary_and_is_never_cordoned(lab):
    lab.load("healthy", "4.20", WORKERS)
    scenarios.protected_pod(lab)
    result = roll(lab, machine_config("50-x", "worker", {"/etc/x": "x"}))
    assert (result["state"], instructed(lab)) == ("stopped", ["worker-1", "worker-2"])
    assert "the drain of worker-0 is blocked" in result["msg"] and not lab.machines["worker-0"].cordoned
    lab.api.delete("PodDisruptionBudget", "database", "shop")
    assert roll(lab)["state"] == "done"
    assert_healthy(lab, EACH_ONCE)

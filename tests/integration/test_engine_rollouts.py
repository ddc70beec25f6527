"""The engine and the reboot budget, where a run does not go as it was forecast."""

import pytest

from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from plugins.module_utils._operations.repairing import REMEDIATE
from plugins.module_utils._operations.undoing import UNDO
from tests.integration.calls import CONSENT, call
from tests.integration.config_cases import in_force, owners, paused
from tests.integration.proof.cases import CASES, NODES, TWO_CONFIGS, leftovers, settings
from tests.integration.proof.killing import AFTER, Killer
from unstick_mco_lab import scenarios
from unstick_mco_lab.manifests import kubelet_config, machine_config
from unstick_mco_lab.scenarios import Scenario


def updates(lab):
    lab.settle()
    return {name: count for name, count in lab.machines.updates().items() if count}


def kill_after(lab, proxy, fragment, module="remediate", **options):
    def is_fatal(moment, write):
        return moment == AFTER and fragment in write.what

    assert Killer(lab, proxy).run(module, options, is_fatal) is None


def objects_written(lab):
    return [write for write in lab.writes() if write.resource not in ("leases", "events")]


def test_reboots_beyond_the_forecast_wait_for_consent_and_a_slow_rollout_is_progressing(lab, proxy):
    lab.load("refused_registry_entry", nodes=NODES)

    def change_workers(exchange):
        lab.api.create(machine_config("50-motd", "worker", {"/etc/motd": "Welcome\n"}))

    proxy.once("PATCH", "/images/", change_workers)
    held = call(REMEDIATE, lab, **proxy.connection)
    assert "run this again with -e mco_max_reboots=1" in held["msg"]
    assert (paused(lab), updates(lab)) == ({"master", "worker"}, {})

    lab.machines["worker-0"].faults.update_hangs = True
    result = call(REMEDIATE, lab, max_reboots=1, timeout=0)
    assert (result["status"], result.get("msg"), leftovers(lab)) == ("progressing", None, [])


@pytest.mark.thorough
def test_a_resumed_run_needs_consent_only_for_what_is_left(lab, proxy):
    CASES["merge_4.6"].load(lab)
    kill_after(lab, proxy, "/kubeletconfigs/", max_reboots=1)
    lab.mark()
    assert "run this again with -e mco_max_reboots=1" in call(REMEDIATE, lab)["msg"]
    assert (objects_written(lab), paused(lab)) == ([], {"worker"})

    kill_after(lab, proxy, '"/spec/paused", "value": false', max_reboots=1)
    lab.mark()
    result = call(REMEDIATE, lab)
    assert [write for write in lab.writes() if write.resource == "machineconfigpools"] == []
    assert (result["status"], result.get("msg"), leftovers(lab)) == ("healthy", None, [])


@pytest.mark.thorough
def test_a_controller_that_never_answers_leaves_the_pools_paused_until_it_does(lab):
    CASES["merge_4.20"].load(lab)
    lab.controller.frozen = True
    stalled = call(REMEDIATE, lab, settle_timeout=1, max_reboots=1)
    lab.controller.frozen = False
    assert "worker paused" in stalled["msg"] and f"mco_run_id={stalled['run_id']}" in stalled["msg"]
    assert "If worker is unpaused: its nodes could get a half-way config" in stalled["msg"]
    assert (paused(lab), updates(lab)) == ({"worker"}, {})
    assert call(REMEDIATE, lab, max_reboots=1)["run_id"] == stalled["run_id"]
    assert (updates(lab), leftovers(lab)) == ({"worker-0": 1}, [])


@pytest.mark.thorough
def test_a_run_that_met_an_edit_half_way_is_undone_around_that_edit(lab, proxy):
    CASES["merge_4.6"].load(lab)
    start, edit = owners(lab), {"spec": {"kubeletConfig": {"podsPerCore": 9}}}
    proxy.once("DELETE", "/max-pods", lambda exchange: lab.api.patch("KubeletConfig", "max-pods", edit))
    stopped = call(REMEDIATE, lab, **proxy.connection, **CONSENT)
    assert "someone changed" in stopped["msg"] and paused(lab) == {"worker"}

    result = call(UNDO, lab, run_id=stopped["run_id"], **CONSENT)

    start["max-pods"]["kubeletConfig"]["podsPerCore"] = 9
    assert (result.get("msg"), owners(lab), leftovers(lab)) == (None, start, [])


@pytest.mark.thorough
def test_an_undo_that_is_turned_down_releases_no_half_way_state(lab, proxy):
    CASES["merge_4.6"].load(lab)
    start = settings(lab)
    kill_after(lab, proxy, "DELETE /apis/machineconfiguration", **CONSENT)
    lab.settle()
    (run,) = call(UNDO, lab)["runs"]
    proxy.rule = lambda exchange: exchange.is_write and "/kubeletconfigs" in exchange.path and exchange.answer(403)

    denied = call(UNDO, lab, run_id=run["id"], **proxy.connection, **CONSENT)

    assert (paused(lab), updates(lab)) == ({"worker"}, {})
    assert "must not come back" in call(UNDO, lab, run_id=denied["run_id"], **CONSENT)["msg"]
    assert call(UNDO, lab, run_id=run["id"]).get("msg") is None
    assert (updates(lab), settings(lab), leftovers(lab)) == ({}, start, [])


@pytest.mark.thorough
def test_a_run_that_an_undo_took_over_is_never_resumed(lab, proxy):
    """The undo dies before it can mark that run as given up, and the next run is not an undo."""
    CASES["merge_4.6"].load(lab)
    start = settings(lab)
    kill_after(lab, proxy, "/kubeletconfigs/", **CONSENT)
    lab.settle()
    kill_after(lab, proxy, "['open', True", "undo", run_id=call(UNDO, lab)["runs"][0]["id"])

    call(REMEDIATE, lab)

    assert (updates(lab), settings(lab), leftovers(lab)) == ({}, start, [])


@pytest.mark.thorough
def test_a_second_change_to_a_node_that_is_updating_counts_again(lab, proxy):
    lab.load(TWO_CONFIGS, "4.20", NODES)
    worker = lab.machines["worker-0"]
    worker.faults.update_hangs = True

    def add_a_conflict_once_the_node_has_set_out(exchange):
        if b'"/spec/paused", "value": false' in exchange.body:
            exchange.forward()
            lab.wait_for(lambda: worker.annotation("desiredConfig") != worker.annotation("currentConfig"))
            lab.api.create(kubelet_config("late", "worker", {"podsPerCore": 9}))
            lab.wait_for(lambda: in_force(lab, "worker").get("podsPerCore") == 9)

    proxy.rule = add_a_conflict_once_the_node_has_set_out
    result = call(REMEDIATE, lab, **proxy.connection, max_reboots=1, timeout=0, request_timeout=120)

    assert (len(result["report"]["run"]["repairs"]), leftovers(lab)) == (1, [])
    assert "late" in owners(lab)


@pytest.mark.thorough
def test_an_approval_covers_what_its_first_run_left_for_want_of_consent(lab):
    lab.load(Scenario(TWO_CONFIGS.configure, scenarios.stale_daemon_proxy), "4.6", NODES)
    approved = {"approved_plan": call(DIAGNOSIS_INFO, lab)["plan"]["digest"], "fail_on": "never"}
    first, second = call(REMEDIATE, lab, **approved), call(REMEDIATE, lab, **approved, max_reboots=1)
    roles = [[repair["role"] for repair in result["report"]["run"]["repairs"]] for result in (first, second)]
    assert roles == [["clean_daemon_env"], ["merge_kubelet_configs"]]


@pytest.mark.thorough
def test_the_daemons_restart_only_after_the_rollout_that_the_run_released(lab, proxy):
    lab.load(Scenario(TWO_CONFIGS.configure, scenarios.stale_daemon_proxy), "4.6", NODES)
    earlier, seen = lab.machines["worker-0"].annotation("currentConfig"), []
    proxy.once(
        "PATCH", "/daemonsets/", lambda exchange: seen.append(lab.machines["worker-0"].annotation("currentConfig"))
    )
    result = call(REMEDIATE, lab, **proxy.connection, max_reboots=1)
    assert (result["status"], len(seen), earlier in seen) == ("healthy", 1, False)

import pytest

from plugins.module_utils._mco.pools import PAUSED_BY
from tests.unit.builders import condition, node, pool
from tests.unit.diagnosis.clusters import (
    HOURS,
    MASTER,
    NEW,
    OLD,
    alarms,
    degraded,
    judge,
    only,
    rolling,
    working,
    written,
)

CORDONED = node("w0", "worker", OLD, cordoned=True)


def test_a_pause_is_a_warning_only_with_a_change_pending():
    assert only(judge(pool("worker", OLD, paused=True)), "pool_paused").severity == "info"
    assert alarms(judge(rolling(paused=True), CORDONED)) == ["node_left_cordoned:unrecorded", "pool_paused:worker"]


def test_a_pause_of_ours_says_how_to_finish_the_run():
    paused = pool("worker", OLD, paused=True)
    paused["metadata"]["annotations"] = {PAUSED_BY: "run-7"}
    finding = only(judge(paused), "pool_paused")
    assert finding.severity == "warning"
    assert "remediate again" in finding.advice
    assert "mco_run_id=run-7" in finding.advice


def test_one_cordoned_node_blocks_a_pool_and_comes_first():
    diagnosis = judge(rolling(age=5), CORDONED)
    assert alarms(diagnosis) == ["node_left_cordoned:unrecorded", "pool_blocked:worker"]
    assert only(diagnosis, "pool_blocked").caused_by == ("node_left_cordoned:unrecorded",)
    assert diagnosis.status == "stuck"


@pytest.mark.parametrize("slots", [2, "67%"])
def test_a_slot_that_a_moving_node_holds_will_come_free(slots):
    assert not judge(rolling(age=5, maxUnavailable=slots), CORDONED, working("w1")).of("pool_blocked")


def test_a_node_that_fails_on_the_target_takes_a_slot():
    assert only(judge(rolling(), degraded("odd", desired=NEW)), "pool_blocked").names("Node") == ["w0"]


@pytest.mark.parametrize(("version", "blocked"), [("4.12.0", False), ("4.20.2", True)])
def test_newer_controllers_pass_over_a_cordoned_node_for_ever(version, blocked):
    others = [node(name, "worker", NEW) for name in ("w1", "w2")]
    assert bool(judge(rolling(maxUnavailable=3), CORDONED, *others, version=version).of("pool_blocked")) == blocked


def test_disk_pressure_takes_a_slot():
    full = node("w0", "worker", OLD)
    full["status"]["conditions"].append(condition("DiskPressure", age=HOURS))
    assert "w0 is DiskPressure and in state Done" in only(judge(rolling(), full), "pool_blocked").evidence


def test_a_rollout_that_nobody_starts_is_blocked():
    assert alarms(judge(written(rolling(), HOURS))) == ["pool_blocked:worker"]
    assert alarms(judge(written(rolling(), 5))) == []


def in_pools(name, first, config, *others):
    built = node(name, first, config)
    built["metadata"]["labels"].update({f"node-role.kubernetes.io/{other}": "" for other in others})
    return built


def test_a_node_in_two_custom_pools():
    diagnosis = judge(pool("infra", OLD), pool("edge", OLD), in_pools("w0", "infra", OLD, "edge"))
    assert alarms(diagnosis) == ["node_pool_ambiguous:edge+infra"]


@pytest.mark.parametrize(("version", "severity"), [("4.10.3", "warning"), ("4.14.1", "info")])
def test_a_master_in_a_custom_pool(version, severity):
    diagnosis = judge(pool("infra", OLD), in_pools("m0", "master", MASTER, "infra"), version=version)
    assert only(diagnosis, "node_pool_ambiguous").severity == severity


def test_worker_clashes_with_no_pool():
    changes = pool("infra", OLD), node("w0", "infra", OLD), in_pools("m0", "master", MASTER, "worker")
    assert not judge(*changes).of("node_pool_ambiguous")

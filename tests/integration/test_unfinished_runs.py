"""A run that was killed is part of every report and plan until it is closed."""

import pytest

from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from plugins.module_utils._operations.preflight import PREFLIGHT
from plugins.module_utils._operations.repairing import REMEDIATE
from plugins.module_utils._operations.undoing import UNDO
from tests.integration.calls import CONSENT, call
from tests.integration.config_cases import in_force, paused
from tests.integration.nodes import operate
from tests.integration.proof.cases import CASES, NODES, TWO_CONFIGS, journals, leftovers
from tests.integration.test_engine import cut_short
from tests.integration.test_engine_rollouts import kill_after


def killed_in_a_merge(lab, proxy):
    """Just after its first deletion. Returns the run's id."""
    CASES["merge_4.6"].load(lab)
    kill_after(lab, proxy, "DELETE /apis/machineconfiguration", **CONSENT)
    lab.settle()
    lab.mark()
    return journals(lab, "open")[0]


def finding_ids(report):
    return [finding["id"] for finding in report["findings"]]


def test_the_report_the_preview_and_the_run_agree_on_what_is_left(lab, proxy):
    run_id = killed_in_a_merge(lab, proxy)

    report = call(DIAGNOSIS_INFO, lab, **proxy.connection)
    plan = report["plan"]
    (finishing,) = plan["repairs"]
    assert f"run_unfinished:{run_id}" in finding_ids(report)
    assert (finishing["id"], finishing["reboots"], finishing["held"]) == (f"finish_run:{run_id}", ["worker-0"], True)
    assert plan["consent"] == {"mco_max_reboots": 1}
    assert any("maxPods" in note or "containerLogMax" in note for note in finishing["notes"])
    preview = call(REMEDIATE, lab, check_mode=True, diff=True)
    assert preview["report"]["plan"] == plan
    assert "drain or reboot worker-0" in str(preview["diff"])
    assert call(PREFLIGHT, lab, **proxy.connection)["report"]["plan"] == plan
    assert "-e mco_max_reboots=1" in call(REMEDIATE, lab)["msg"]
    assert lab.writes() == []

    result = call(REMEDIATE, lab, max_reboots=1, approved_plan=plan["digest"])

    assert (result["run_id"], result["status"], result["report"]["run"]["reboots"]) == (run_id, "healthy", 1)
    assert (leftovers(lab), operate.rebooted(lab)) == ([], {"worker-0": 1})


def test_a_user_who_may_not_read_journals_sees_the_run_by_its_marks_and_can_approve_its_end(quick, proxy):
    before = call(DIAGNOSIS_INFO, quick)
    assert [item["rule"] for item in before["skipped"]] == ["run_unfinished"]
    run_id = cut_short(quick, proxy)["run_id"]

    report = call(DIAGNOSIS_INFO, quick)

    assert f"run_unfinished:{run_id}" in finding_ids(report)
    assert [repair["id"] for repair in report["plan"]["repairs"]] == [f"finish_run:{run_id}"]
    assert "the plan has changed" in call(REMEDIATE, quick, approved_plan="plan-" + "0" * 16)["msg"]
    result = call(REMEDIATE, quick, approved_plan=report["plan"]["digest"])
    assert (result["run_id"], leftovers(quick)) == (run_id, [])


@pytest.mark.thorough
def test_a_run_whose_pool_was_unpaused_by_hand_is_not_healthy_and_its_settings_come_back(lab, proxy):
    run_id = killed_in_a_merge(lab, proxy)
    operate.pause(lab, "worker", False)
    lab.settle()
    lab.mark()

    for connection in ({}, proxy.connection):
        report = call(DIAGNOSIS_INFO, lab, **connection)
        assert report["status"] == "at_risk" and f"run_unfinished:{run_id}" in finding_ids(report)
        assert report["plan"]["consent"] == {"mco_max_reboots": 1}
        assert call(PREFLIGHT, lab, **connection)["failed"]
    assert call(REMEDIATE, lab)["failed"] and lab.writes() == []

    assert call(REMEDIATE, lab, max_reboots=1)["status"] == "healthy"
    assert (in_force(lab, "worker")["maxPods"], leftovers(lab), paused(lab)) == (300, [], set())


@pytest.mark.thorough
def test_reboots_that_were_only_released_are_not_counted_as_caused(lab):
    lab.load(TWO_CONFIGS, "4.20", {**NODES, "worker": 2})
    for name in ("worker-0", "worker-1"):
        lab.machines[name].faults.update_hangs = True
    run = call(REMEDIATE, lab, max_reboots=2, timeout=0)["report"]["run"]
    assert (run["reboots"], run["reboots_released"]) == (0, 2)


@pytest.mark.thorough
def test_undo_reverts_the_configs_and_leaves_a_restored_node_that_has_moved_on(lab):
    lab.load(TWO_CONFIGS, "4.20", NODES)
    operate.drift(lab, "worker-0")
    run_id = operate.succeeds("remediate", lab, **CONSENT)["run_id"]
    lab.settle()

    result = call(UNDO, lab, run_id=run_id, undo_unsafe=True, fail_on="never", **CONSENT)

    assert (result.get("msg"), leftovers(lab)) == (None, [])
    assert len(lab.api.list("KubeletConfig")) == 2

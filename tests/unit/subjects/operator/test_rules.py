import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_NAMESPACE
from plugins.module_utils._mco.snapshot import CONTROLLER, DAEMON
from tests.unit.builders import condition, machine_config, node, obj, pool
from tests.unit.diagnosis.clusters import (
    HOURS,
    MASTER,
    OLD,
    alarms,
    degraded,
    draining,
    judge,
    mco_pod,
    only,
    operator,
    rolling,
    working,
)

NOT_READY = "Unable to apply 4.20.2: error pool worker is not ready, retrying"
MISMATCH = "pool master has not progressed: controller version mismatch for 99-a expected new has old"


def workload(kind, name, spec=None, **status):
    return obj(kind, name, spec, status, namespace=MCO_NAMESPACE)


@pytest.mark.parametrize(
    "broken",
    [
        mco_pod(DAEMON, "w0", down_for=900),
        mco_pod(DAEMON, "w0", down_for=180, waiting="ImagePullBackOff"),
        mco_pod(DAEMON, "w0", down_for=10, waiting="CrashLoopBackOff", restarts=8),
        workload(kinds.DAEMON_SET, DAEMON, desiredNumberScheduled=6, numberReady=0),
    ],
)
def test_a_daemon_that_does_not_run_explains_its_stalled_node(broken):
    diagnosis = judge(rolling(), working(cordoned=False), broken)
    assert alarms(diagnosis) == [f"daemon_not_ready:{DAEMON}", "pool_blocked:worker"]
    assert "w0" in only(diagnosis, "daemon_not_ready").names("Node")


@pytest.mark.parametrize(
    "broken",
    [
        mco_pod(CONTROLLER, "m0", down_for=900),
        workload(kinds.DEPLOYMENT, CONTROLLER, {"replicas": 0}),
        workload(kinds.DEPLOYMENT, CONTROLLER, conditions=[condition("Available", "False", age=900)]),
    ],
)
def test_a_controller_that_does_not_run_explains_a_drain(broken):
    diagnosis = judge(rolling(), draining(), broken)
    assert only(diagnosis, "node_drain_blocked").caused_by == (f"daemon_not_ready:{CONTROLLER}",)


def test_absent_workloads_and_operator_are_skipped():
    assert {"daemon_not_ready", "operator_degraded"} <= set(dict(judge().skipped))


def test_the_operator_is_silent_where_another_finding_explains_it():
    assert not judge(degraded("odd"), operator(NOT_READY)).of("operator_degraded")


@pytest.mark.parametrize(
    "message",
    ["the flux capacitor failed", "etcdserver: request timed out", NOT_READY.replace("worker", "master"), MISMATCH],
)
def test_an_unrelated_finding_does_not_explain_the_operator(message):
    diagnosis = judge(degraded("odd"), operator(message))
    assert only(diagnosis, "operator_degraded").severity == "critical"


def test_a_warning_that_holds_up_the_operator_becomes_critical():
    diagnosis = judge(rolling(paused=True), operator("MachineConfigPool worker is paused and cannot sync"))
    assert (diagnosis.status, alarms(diagnosis)) == ("stuck", ["pool_paused:worker"])
    down = node("w0", "worker", OLD, ready=False)
    assert only(judge(down, operator("error during waitForDaemonsetRollout")), "node_degraded").severity == "critical"


def test_a_complaint_about_a_regenerated_config_is_only_lag():
    diagnosis = judge(machine_config("99-a", "master", built_by="new"), operator(MISMATCH))
    assert only(diagnosis, "operator_degraded").severity == "info"


@pytest.mark.parametrize("fault", ["RenderDegraded", "PinnedImageSetsDegraded", "ImageBuildDegraded"])
def test_an_unknown_fault_of_a_pool_surfaces_once(fault):
    faulty = pool("worker", OLD, conditions=[condition(fault, message="the flux capacitor failed", age=HOURS)])
    diagnosis = judge(faulty, operator(NOT_READY))
    (finding,) = diagnosis.findings
    assert finding.severity == "critical"
    assert "flux capacitor" in " ".join(finding.evidence)


def test_without_the_nodes_the_pool_speaks_for_them():
    faulty = pool("worker", OLD, conditions=[condition("NodeDegraded", message='Node w9 is reporting: "odd"')])
    diagnosis = judge(faulty, complete=[kinds.POOL], live=False)
    assert diagnosis.status == "stuck"
    assert "w9" in only(diagnosis, "operator_degraded").summary


@pytest.mark.parametrize(("reason", "status"), [("approval", "progressing"), ("failure", "at_risk"), ("", "stuck")])
def test_the_operator_minds_a_paused_master_pool_and_that_is_no_alarm_while_a_rollout_waits(reason, status):
    master = pool("master", "rendered-master-new", MASTER, paused=True)
    master["metadata"]["annotations"] = {"unstick.mco/paused-by": "run-1", "unstick.mco/paused-for": reason}
    said = operator("error required MachineConfigPool master is paused and cannot sync until it is unpaused")
    assert judge(master, machine_config("rendered-master-new"), said).status == status

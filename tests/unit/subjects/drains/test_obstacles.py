"""What holds a pod, the advice for it, and whether the drain is reported before its half hour is up."""

import pytest

from plugins.module_utils._kube import kinds
from tests.unit.builders import ago, condition, obj, owned_by
from tests.unit.diagnosis.clusters import (
    HOURS,
    NEW,
    alarms,
    app_pod,
    budget,
    degraded,
    draining,
    judge,
    only,
    rolling,
    tainted,
    with_metadata,
)

YOUNG = [rolling(age=60), tainted(draining(), 60)]
OLD_DRAIN = [rolling(), tainted(draining(), HOURS)]
POD = {**app_pod(), "status": {"phase": "Running", "conditions": [condition("Ready")]}}
MACHINE = obj(kinds.VIRTUAL_MACHINE, "vm", {"evictionStrategy": "LiveMigrate"}, namespace="shop")
LAUNCHER = with_metadata(POD, ownerReferences=owned_by(MACHINE))
DENIED = 'error when evicting pods/"db-0" -n "shop": admission webhook "guard.example.com" denied the request: no'


def counted(needed, expected, **more):
    item = budget(**more)
    return {**item, "status": {**item["status"], "desiredHealthy": needed, "expectedPods": expected}}


def unschedulable(age):
    refusal = condition("PodScheduled", "False", "volume node affinity conflict", age)
    return {**app_pod("db-1", on=""), "status": {"phase": "Pending", "conditions": [refusal]}}


def machine(migratable):
    return {**MACHINE, "status": {"conditions": [condition("LiveMigratable", migratable, "PVC is not shared")]}}


def going(age=HOURS, **metadata):
    return with_metadata(POD, deletionTimestamp=ago(age), **metadata)


WITH_VOLUME = {**going(), "spec": {"nodeName": "w0", "volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}}


@pytest.mark.parametrize(
    ("objects", "first", "advice", "at_once"),
    [
        ([POD, counted(1, 1)], "db", "add replicas", True),
        ([POD, counted(1, 2)], "db", "add replicas", False),
        ([POD, counted(1, 2), unschedulable(HOURS)], "db", "heal its other pods", True),
        ([POD, counted(1, 2), unschedulable(30)], "db", "heal its other pods", False),
        ([POD, with_metadata(counted(1, 1), ownerReferences=[{"kind": "Cluster"}])], "db", "relax", False),
        ([POD, budget("a", 1), budget("b", 1)], "a", "so that one covers", True),
        ([LAUNCHER, machine("False")], "db-0", "able to migrate", True),
        ([LAUNCHER, machine("True"), counted(1, 1)], "db-0", "able to migrate", False),
        ([LAUNCHER, counted(1, 1)], "db-0", "able to migrate", False),
        ([going(finalizers=["example.com/keep"])], "db-0", "owns the finalizer", False),
        ([WITH_VOLUME], "db-0", "unmount", False),
        ([going(-HOURS)], "db-0", "terminationGracePeriodSeconds", False),
        ([going()], "db-0", "let it terminate", False),
    ],
)
def test_each_obstacle_has_its_culprit_and_advice(objects, first, advice, at_once):
    finding = only(judge(*OLD_DRAIN, *objects), "node_drain_blocked")
    assert finding.objects[0].name == first and advice in finding.advice
    assert bool(alarms(judge(*YOUNG, *objects))) is at_once


@pytest.mark.parametrize("pods", [[POD], []], ids=["live", "a dump without pods"])
def test_a_webhook_is_named_from_the_drains_error(pods):
    hooks = {**obj(kinds.WEBHOOKS, "guards"), "webhooks": [{"name": "guard.example.com"}]}
    failed = degraded(f"failed to drain node: w0 after 1 hour: {DENIED}", desired=NEW, cordoned=True)
    finding = only(judge(rolling(), failed, hooks, *pods, live=bool(pods)), "node_drain_blocked")
    assert [ref.name for ref in finding.objects[:2]] == ["guards", "db-0"]
    assert "guard.example.com" in finding.summary and "replicas" not in finding.advice


def test_another_nodes_error_is_not_blamed_on_this_one():
    logs = {"machine-config-controller": [f"node w1: Drain failed: {DENIED}"]}
    assert only(judge(*OLD_DRAIN, live=False, logs=logs), "node_drain_blocked").objects[0].name == "w0"


def test_a_machine_that_may_be_shut_down_blocks_nothing():
    stoppable = {**machine("False"), "spec": {"evictionStrategy": "LiveMigrateIfPossible"}}
    assert alarms(judge(*YOUNG, LAUNCHER, stoppable)) == []

import pytest

from plugins.module_utils._kube import kinds
from tests.unit.builders import condition, machine_config, node, obj
from tests.unit.diagnosis.clusters import (
    HOURS,
    NEW,
    OLD,
    alarms,
    judge,
    only,
    rolling,
    with_metadata,
    working,
)

ROLE = "machine.openshift.io/cluster-api-machine-role"
REBOOTING = [rolling(age=60), machine_config(NEW, kernelArguments=["quiet"])]


def backed(item):
    return with_metadata(item, annotations={"machine.openshift.io/machine": "openshift-machine-api/east-x7k2p"})


def check(timeout="300s", kind="Ready", role="worker", **metadata):
    spec = {
        "selector": {"matchLabels": {ROLE: role}},
        "unhealthyConditions": [{"type": kind, "status": "Unknown", "timeout": timeout}],
    }
    return obj(kinds.HEALTH_CHECK, "workers", spec, namespace="openshift-machine-api", **metadata)


WORKER = backed(node("w0", "worker", OLD))
INFRA_MACHINE = obj(kinds.MACHINE, "east-x7k2p", namespace="openshift-machine-api", labels={ROLE: "infra"})


@pytest.mark.parametrize(
    ("objects", "warned"),
    [
        ([*REBOOTING, WORKER, check()], True),
        ([*REBOOTING, WORKER, check("0h8m0s")], True),
        ([*REBOOTING, WORKER, check("40m")], False),
        ([*REBOOTING, backed(working(ready=False, age=1300)), check("40m")], True),
        ([*REBOOTING, WORKER, check(annotations={"cluster.x-k8s.io/paused": ""})], False),
        ([*REBOOTING, WORKER, check("0s", "Terminating")], False),
        ([*REBOOTING, WORKER, check(role="master")], False),
        ([*REBOOTING, WORKER, INFRA_MACHINE, check()], False),
        ([*REBOOTING, check()], False),
        ([rolling(age=60), WORKER, check()], False),
        ([WORKER, check()], False),
    ],
)
def test_a_health_check_that_would_delete_a_rebooting_node(objects, warned):
    assert alarms(judge(*objects)) == ["machine_health_check_active:workers"] * warned


def hosted(*conditions):
    spec = {"replicas": 2, "config": [{"name": "chrony"}, {"name": "mirrors"}]}
    return obj(kinds.HOSTED_POOL, "blue", spec, {"conditions": list(conditions)}, namespace="clusters")


@pytest.mark.parametrize(
    ("fault", "status", "first"),
    [
        (
            condition("ValidMachineConfig", "False", 'configmap "mirrors" yaml document failed validation', 5),
            "stuck",
            "mirrors",
        ),
        (
            condition(
                "UpdatingConfig",
                "False",
                'Node a in nodepool degraded: content mismatch for file "/etc/a"',
                5,
                "InplaceUpgradeFailed",
            ),
            "stuck",
            "blue",
        ),
        (condition("ReachedIgnitionEndpoint", "False", age=HOURS), "at_risk", "blue"),
        (condition("ReconciliationActive", "False"), "healthy", "blue"),
    ],
)
def test_a_hosted_pool_that_fails(fault, status, first):
    diagnosis = judge(hosted(fault))
    assert (diagnosis.status, only(diagnosis, "hosted_pool_failed").objects[0].name) == (status, first)


def test_a_hosted_pool_at_rest_or_growing_is_no_finding():
    assert not judge(
        hosted(condition("UpdatingConfig", "False", reason="AsExpected"), condition("AllNodesHealthy", "False", age=60))
    ).findings

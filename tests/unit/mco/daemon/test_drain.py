import pytest

from plugins.module_utils._mco.daemon.drain import drain_blockers
from tests.unit.builders import ago
from tests.unit.diagnosis.clusters import app_pod, budget, cluster


def blockers(*objects):
    snapshot = cluster(*objects)
    return drain_blockers(snapshot, [snapshot.nodes["w0"]])


@pytest.mark.parametrize(
    ("objects", "why"),
    [
        ([app_pod(), budget()], "allows no disruption"),
        ([app_pod(), budget(selector={})], "allows no disruption"),
        ([app_pod(), budget(allowed=1), budget("other", allowed=1)], "several"),
        ([app_pod(deletionTimestamp=ago(4000), finalizers=["example.com/hold"])], "example.com/hold"),
    ],
)
def test_blocked(objects, why):
    (blocker,) = blockers(*objects)
    assert why in blocker.why


@pytest.mark.parametrize(
    "objects",
    [
        [app_pod(), budget(allowed=1)],
        [app_pod(), budget(namespace="other")],
        [app_pod(), budget(selector=None)],
        [app_pod(), budget(selector={}) | {"apiVersion": "policy/v1beta1"}],
        [app_pod(), budget(unhealthyPodEvictionPolicy="AlwaysAllow")],
        [app_pod(on="w1"), budget()],
        [app_pod(phase="Succeeded"), budget()],
        [app_pod(ownerReferences=[{"kind": "DaemonSet"}]), budget()],
        [app_pod(annotations={"kubernetes.io/config.mirror": "1"}), budget()],
    ],
)
def test_not_blocked(objects):
    assert blockers(*objects) == []


@pytest.mark.parametrize(
    ("ready", "healthy", "desired", "blocked"),
    [("False", 2, 2, False), ("False", 1, 2, True), ("False", 0, 0, True), ("True", 2, 2, True)],
)
def test_an_unready_pod_may_go_while_its_budget_is_met(ready, healthy, desired, blocked):
    pod, limit = app_pod(), budget()
    pod["status"]["conditions"] = [{"type": "Ready", "status": ready}]
    limit["status"].update(currentHealthy=healthy, desiredHealthy=desired)
    assert bool(blockers(pod, limit)) == blocked

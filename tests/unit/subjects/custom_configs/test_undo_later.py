"""An undo beside objects that the run did not write."""

import pytest

from plugins.module_utils._planning.steps import Create
from tests.unit.builders import ago, machine_config
from tests.unit.mco.render.clusters import after, kubelet_config
from tests.unit.subjects.custom_configs.histories import (
    LOGS,
    NEW,
    WORKER_CONFIG,
    history,
    in_force,
    orphaned,
    plan_of,
    repaired,
    runtime_config,
)
from tests.unit.subjects.custom_configs.test_undo import MAX_PODS, ownerless, run

LATER = kubelet_config("later", "worker", maxPods=400)


def merged(*more):
    return run(history(NEW, kubelet_config("logs", "worker", **LOGS), *more, MAX_PODS))


def refusal(cluster, planners):
    (repair,) = plan_of(cluster, planners, undo_unsafe=True).repairs
    assert repair.steps == ()
    return repair.holds[0].reason


@pytest.mark.parametrize("more", [(), (kubelet_config("burst", "worker", kubeAPIBurst=70),)])
def test_a_later_kubelet_config_is_neither_overwritten_nor_outranked(more):
    result, planners = merged(*more)
    result = after(result, LATER)
    assert in_force(result, "worker")["maxPods"] == 400
    assert "KubeletConfig/later" in refusal(result, planners)


def test_a_later_machine_config_keeps_its_file():
    result, planners = run(ownerless(NEW), orphans="delete")
    later = machine_config("99-a-own-kubelet", "worker", {"/etc/kubernetes/kubelet.conf": "maxPods: 400\n"})
    assert "kubelet.conf of MachineConfig/99-a-own-kubelet" in refusal(after(result, later), planners)


@pytest.mark.parametrize(
    "later", [kubelet_config("later", "master", maxPods=400), runtime_config("later", "worker", pidsLimit=4096)]
)
def test_a_later_object_elsewhere_holds_nothing(later):
    result, planners = merged()
    assert in_force(repaired(after(result, later), planners), "worker")["maxPods"] == 300


def test_an_object_that_was_outranked_before_the_run_is_so_again():
    older = kubelet_config("older", "worker", maxPods=200)
    older["metadata"]["creationTimestamp"] = ago(10 * 86400)
    cluster = orphaned(history(NEW, older, MAX_PODS), "max-pods")
    orphan = cluster.machine_configs[f"{WORKER_CONFIG}-1"].raw
    cluster = cluster.changed([{**orphan, "metadata": {**orphan["metadata"], "creationTimestamp": ago(86400)}}])
    result, planners = run(cluster, orphans="delete")
    assert in_force(result, "worker")["maxPods"] == 200
    assert in_force(repaired(result, planners), "worker")["maxPods"] == 300


def test_an_orphan_comes_back_without_blocking_the_deletion_of_its_owner():
    cluster = history(NEW, MAX_PODS)
    raw = cluster.machine_configs[WORKER_CONFIG].raw
    owners = [{**owner, "blockOwnerDeletion": True} for owner in raw["metadata"]["ownerReferences"]]
    name = f"{WORKER_CONFIG}-1"
    cluster = cluster.changed([{**raw, "metadata": {**raw["metadata"], "name": name, "ownerReferences": owners}}])
    result, planners = run(cluster, orphans="delete")
    (create,) = [step for step in plan_of(result, planners).repairs[0].steps if isinstance(step, Create)]
    assert create.manifest["metadata"]["ownerReferences"] == raw["metadata"]["ownerReferences"]

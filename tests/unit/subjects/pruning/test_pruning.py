import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.objects import KubeObject
from plugins.module_utils._subjects.pruning.policy import named_configs, prunable, reasons_not_to_prune
from tests.unit.builders import ago, condition, machine_config, node, obj
from tests.unit.mco.render.clusters import after, kubelet_config, old_render, settled, with_file

BASE = settled()
TARGET = BASE.pools["worker"].target
CLUSTER = BASE.changed(old_render(BASE, "worker", f"rendered-worker-{age}", ago(age)) for age in (100, 200, 300, 400))


def pruned(cluster, keep, builds=(), pools=()):
    return [config.name for config in prunable(cluster, named_configs(cluster, builds), keep, pools)]


def test_the_newest_stay_and_the_oldest_go_first():
    assert pruned(CLUSTER, 3) == ["rendered-worker-400", "rendered-worker-300"]
    assert len(pruned(CLUSTER, 0)) == 4
    assert pruned(CLUSTER, 0, pools=["master"]) == []


def test_whatever_a_node_or_a_build_names_stays():
    build = KubeObject(obj(kinds.MACHINE_OS_BUILD, "b", {"desiredConfig": {"name": "rendered-worker-100"}}))
    poolless = {**node("stray", "worker", "rendered-worker-200", "rendered-worker-300")}
    poolless["metadata"]["labels"] = {}
    assert pruned(CLUSTER.changed([poolless]), 0, [build]) == ["rendered-worker-400"]


def test_a_users_config_and_a_layered_pools_are_never_pruned():
    lookalikes = [machine_config("rendered-by-hand"), machine_config("rendered-worker-" + "0" * 32, "worker")]
    assert pruned(BASE.changed(lookalikes), 0) == []
    layering = obj(kinds.MACHINE_OS_CONFIG, "worker", {"machineConfigPool": {"name": "worker"}})
    assert pruned(CLUSTER.changed([layering]), 0) == []


@pytest.mark.parametrize(
    ("cluster", "reason"),
    [
        (CLUSTER.changed([node("worker-0", "worker", TARGET, state="Degraded")]), "worker-0 is Degraded"),
        (after(CLUSTER, with_file("50-x")), "pool infra is Updating"),
        (CLUSTER.changed([with_file("50-x")]), "does not list 50-x yet"),
        (CLUSTER.changed([kubelet_config("new", "master", maxPods=300)]), "KubeletConfig/new"),
        (
            CLUSTER.changed(
                [obj(kinds.CLUSTER_OPERATOR, "machine-config", status={"conditions": [condition("Progressing")]})]
            ),
            "operator is Progressing",
        ),
        (CLUSTER.changed(remove=[item.ref for item in CLUSTER.nodes.values()]), "no nodes"),
    ],
)
def test_nothing_is_pruned_in_unrest(cluster, reason):
    assert reasons_not_to_prune(CLUSTER) == []
    assert reason in reasons_not_to_prune(cluster)[0]

from dataclasses import replace

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._diagnosis.diagnose import Judge
from plugins.module_utils._engine import waiting
from plugins.module_utils._engine.waiting import PoolWait, Stuck
from plugins.module_utils._kube import kinds
from plugins.module_utils._sources.manifest_files import read_manifests
from plugins.module_utils._subjects.catalogue import RULES
from tests.unit.builders import ago, node, obj
from tests.unit.mco.render.clusters import after, kubelet_config, rolled_out, settled, with_file
from unstick_mco_lab.manifests import image_policy

CLUSTER = settled()
OLD = CLUSTER.pools["worker"].target
CHANGE = with_file("50-x")
RENDERED = after(CLUSTER, CHANGE)
NEW = RENDERED.pools["worker"].target


class Replay:
    """Stands in for the watcher and the clock: one state every ten minutes."""

    def __init__(self, states):
        self.states, self.now, self.seen = states, 0, []

    def wait(self, goal, unmet, timeout):
        for state in self.states:
            self.now += 600
            self.seen.append("; ".join(unmet(state)))

    def monotonic(self):
        return self.now


@pytest.fixture
def waited(monkeypatch):
    def run(*states, change=(), grace=0, **options):
        replay = Replay(states)
        monkeypatch.setattr(waiting, "time", replay)
        PoolWait(
            replay,
            Judge(Options(settle_timeout=3000, **options), RULES),
            read_manifests(change, "manifests"),
            grace=grace,
        ).run()
        return replay.seen

    return run


def test_each_stage_is_told_with_an_estimate(waited):
    halfway = RENDERED.changed(
        [node("worker-0", "worker", NEW), node("worker-1", "worker", OLD, NEW, "Working", age=1)]
    )
    states = (CLUSTER, CLUSTER.changed([CHANGE]), RENDERED, halfway, rolled_out(RENDERED))
    assert waited(*states, change=[CHANGE], pools=("worker",)) == [
        "MachineConfig/50-x does not exist",
        "pool worker does not list 50-x yet",
        "worker 0/3",
        "worker 1/3 (worker-1 Working), about 20m left",
        "",
    ]


def test_an_edit_is_waited_for_until_the_cluster_holds_it(waited):
    assert "is not as" in waited(rolled_out(RENDERED), change=[with_file("50-x", source="data:,later")])[0]


@pytest.mark.parametrize(
    "change",
    [
        kubelet_config("pods", "worker", maxPods=300),
        obj(kinds.IMAGE, "cluster", {"registrySources": {"blockedRegistries": ["docker.io"]}}),
        obj(
            kinds.DIGEST_MIRROR_SET,
            "m",
            {"imageDigestMirrors": [{"source": "a.example/x", "mirrors": ["m.example/x"]}]},
        ),
        obj(kinds.PROXY, "cluster", {"httpProxy": "http://p:1"}),
    ],
)
@pytest.mark.parametrize("named", [True, False])
def test_a_change_that_no_controller_has_seen_yet_is_not_taken_for_done(waited, change, named):
    first, last = waited(CLUSTER.changed([change]), rolled_out(after(CLUSTER, change)), change=[change] * named)
    assert first and not last


def test_a_refused_image_stops_only_a_wait_that_concerns_it(waited):
    lists = {"allowedRegistries": ["quay.io"], "blockedRegistries": ["docker.io"]}
    cluster = rolled_out(RENDERED).changed([obj(kinds.IMAGE, "cluster", {"registrySources": lists})])
    assert waited(cluster, change=[CHANGE]) == [""]
    with pytest.raises(Stuck, match="refuses the registry settings: only one of"):
        waited(cluster)


def test_a_degraded_node_ends_the_wait_only_if_it_lasts_and_only_for_its_pool(waited):
    reason = f'unexpected on-disk state validating against {OLD}: content mismatch for file "/etc/a"'
    degraded = RENDERED.changed([node("worker-0", "worker", OLD, state="Degraded", reason=reason)])
    assert waited(degraded, RENDERED, degraded, rolled_out(RENDERED), grace=60)[-1] == ""
    assert waited(degraded, pools=("master",)) == [""]
    with pytest.raises(Stuck, match="node_config_drift"):
        waited(degraded, degraded, grace=60)


def test_a_kubelet_config_on_its_way_out_is_waited_for(waited):
    owner = kubelet_config("pods", "worker", maxPods=300)
    cluster = settled("4.20.2", owner)
    present = cluster.get(kinds.KUBELET_CONFIG, "pods")
    leaving = cluster.changed([{**present.raw, "metadata": {**present.metadata, "deletionTimestamp": ago(1)}}])
    assert waited(leaving, pools=("worker",)) == ["the config of KubeletConfig/pods is not deleted yet"]


def test_the_pool_that_a_config_has_left_is_waited_for_too(waited):
    moved = with_file("50-x", role="master")
    (seen,) = waited(after(rolled_out(RENDERED), moved), change=[moved])
    assert "master 0/3" in seen and "worker 0/3" in seen


def test_an_image_policy_is_waited_for_unless_it_cannot_be_seen(waited):
    policy = image_policy("shop", ["apps.example.com"])
    states = (CLUSTER, CLUSTER.changed([policy]), rolled_out(after(CLUSTER, policy)))
    assert [bool(unmet) for unmet in waited(*states, change=[policy])] == [True, True, False]
    assert waited(replace(CLUSTER, complete=CLUSTER.complete - set(kinds.POLICY_KINDS)), change=[policy]) == [""]

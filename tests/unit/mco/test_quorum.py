import pytest

from plugins.module_utils._base.errors import UnstickError
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.topology import quorum_risk, rollout_quorum_risk
from tests.unit.builders import cluster_version, condition, node, obj, pool, snapshot

STALE = condition("EtcdMembersControllerDegraded", message="context deadline exceeded")
WITHOUT_ETCD = set(kinds.SNAPSHOT_KINDS) - {kinds.ETCD}


def etcd(message, *more):
    return obj(
        kinds.ETCD, "cluster", status={"conditions": [condition("EtcdMembersAvailable", "True", message), *more]}
    )


def operator(message):
    return obj(kinds.CLUSTER_OPERATOR, "etcd", status={"conditions": [condition("Available", "True", message)]})


def cluster(*objects, masters=3, version="4.20.2", **more):
    nodes = [node(f"master-{number}", "master", "a") for number in range(masters)]
    return snapshot(cluster_version(version), pool("master", "a"), node("w", "worker", "b"), *nodes, *objects, **more)


@pytest.mark.parametrize("risk", [quorum_risk, rollout_quorum_risk])
@pytest.mark.parametrize(
    ("state", "why"),
    [
        (cluster(etcd("2 members are available")), "too few members (2)"),
        (cluster(etcd("1 members are available")), "too few members (1)"),
        (cluster(etcd("3 of 4 members are available, old is unhealthy")), "old is"),
        (cluster(etcd("3 members are available"), masters=2), "an unnamed member"),
        (cluster(etcd("3 members are available", STALE)), "stale"),
        (cluster(etcd("all is well")), "states no count"),
        (cluster(operator("")), "does not exist"),
        (cluster(complete=WITHOUT_ETCD, error=UnstickError("403"), gaps={"Etcd": "403"}), "was not read: 403"),
        (cluster(operator("Other: x\nEtcdMembersAvailable: 2 members are available"), live=False), "too few"),
    ],
)
def test_a_master_is_at_risk_and_a_worker_is_not(risk, state, why):
    assert why in risk(state, ["master-0"])
    assert risk(state, ["w"]) == ""


@pytest.mark.parametrize("risk", [quorum_risk, rollout_quorum_risk])
@pytest.mark.parametrize(
    "state",
    [
        cluster(etcd("3 members are available", {**STALE, "status": "False"})),
        cluster(etcd("3 members are available"), masters=4),
        cluster(etcd("4 of 5 members are available, master-4 is unhealthy"), masters=5),
        cluster(etcd("3 members are available"), node("arbiter-0", "arbiter", "c"), masters=2),
        cluster(operator(""), version="4.3.40", complete=WITHOUT_ETCD),
        cluster(complete=WITHOUT_ETCD, live=False),
    ],
)
def test_a_member_can_be_spared(risk, state):
    assert risk(state, ["master-0"]) == ""

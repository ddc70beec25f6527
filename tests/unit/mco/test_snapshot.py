import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.custom_configs import CustomConfig
from tests.unit.builders import cluster_version, condition, node, obj, pool, snapshot


@pytest.mark.parametrize(
    ("roles", "chosen"),
    [("arbiter", "arbiter"), ("arbiter worker", "arbiter"), ("arbiter master", "master"), ("arbiter infra", None)],
)
def test_arbiter_counts_as_a_custom_pool_when_a_node_is_given_its_pool(roles, chosen):
    raw = node("one", "worker", "rendered")
    raw["metadata"]["labels"] = {f"node-role.kubernetes.io/{role}": "" for role in roles.split()}
    pools = [pool(name, "rendered") for name in ("master", "worker", "arbiter", "infra")]
    cluster = snapshot(cluster_version("4.22.1"), raw, *pools)
    assert cluster.pool_of(cluster.nodes["one"]) is cluster.pools.get(chosen)


@pytest.mark.parametrize(
    ("name", "status", "succeeded", "failed"),
    [
        ("Success", "True", True, False),
        ("Failure", "False", False, True),
        ("Failure", "True", False, True),
        ("Accepted", "True", True, False),
        ("Accepted", "False", False, True),
        ("Accepted", "Unknown", False, False),
    ],
)
def test_the_last_condition_tells_how_an_owner_fared(name, status, succeeded, failed):
    conditions = [condition("Accepted", "False"), condition(name, status)]
    owner = CustomConfig(obj(kinds.KUBELET_CONFIG, "one", status={"conditions": conditions}))
    assert (owner.succeeded, owner.failed) == (succeeded, failed)

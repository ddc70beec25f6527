import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from tests.unit.builders import condition, machine_config, obj
from tests.unit.diagnosis.clusters import (
    FATAL,
    HOURS,
    NEW,
    app_pod,
    budget,
    cluster,
    draining,
    rolling,
    tainted,
    with_metadata,
)
from tests.unit.product import plan_for

POD = with_metadata(
    {**app_pod("web-abc-x"), "status": {"phase": "Running", "conditions": [condition("Ready")]}},
    labels={"pod-template-hash": "abc"},
    ownerReferences=[{"kind": "ReplicaSet", "name": "web-abc"}],
)
CLAIMING = {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}


def web(pod=None, **spec):
    return obj(kinds.DEPLOYMENT, "web", {"template": {"spec": pod or {}}, **spec}, namespace="shop")


def claim(mode):
    return obj(kinds.VOLUME_CLAIM, "data", {"accessModes": [mode]}, namespace="shop")


def unblocking(*objects, pod=POD, **options):
    namespace = pod["metadata"]["namespace"]
    state = cluster(rolling(), tainted(draining(), HOURS), pod, budget(namespace=namespace), *objects)
    return [
        item for item in plan_for(state, Options(max_reboots=9, **options)).repairs if item.role == "unblock_drains"
    ]


@pytest.mark.parametrize(
    ("objects", "why_not"),
    [
        ([web()], ""),
        ([web(CLAIMING), claim("ReadWriteMany")], ""),
        ([web({"nodeSelector": {"node-role.kubernetes.io/worker": ""}})], ""),
        ([], "was not read"),
        ([web(strategy={"type": "Recreate"})], "Recreate"),
        ([web(strategy={"rollingUpdate": {"maxUnavailable": 1}})], "before a new one is ready"),
        ([web(paused=True)], "is paused"),
        ([web(CLAIMING), claim("ReadWriteOnce")], "only one node"),
        ([web({"volumes": [{"hostPath": {"path": "/data"}}]})], "hostPath"),
        ([web({"nodeSelector": {"disk": "fast"}})], "no free node"),
        ([with_metadata(web(), ownerReferences=[{"kind": "Shop", "name": "a"}])], "belongs to Shop/a"),
    ],
)
def test_a_restart_comes_first_and_the_plan_says_why_not(objects, why_not):
    (repair,) = unblocking(*objects)
    (hold,) = repair.holds
    assert (hold.variable, hold.values) == (
        ("mco_delete_pods", (["shop/web-abc-x"],)) if why_not else ("mco_restart_workloads", (["shop/web"],))
    )
    assert why_not in " ".join(repair.notes) and ("downtime" in hold.warning) is bool(why_not)
    assert not unblocking(*objects, restart_workloads=("shop/web",), delete_pods=("shop/web-abc-x",))[0].holds


@pytest.mark.parametrize(
    "metadata",
    [
        {"name": "etcd-guard-m0", "namespace": "openshift-etcd"},
        {"ownerReferences": [{"kind": "VirtualMachineInstance", "name": "vm"}]},
        {"labels": {"kubevirt.io": "virt-launcher"}},
    ],
)
def test_a_guard_or_a_virtual_machine_is_never_freed(metadata):
    pod = with_metadata(POD, **metadata)
    assert unblocking(pod=pod, delete_pods=("{namespace}/{name}".format(**pod["metadata"]),)) == []


def test_no_pod_is_deleted_while_a_virtual_machine_holds_the_node_anyway():
    machine = with_metadata(POD, name="vm", ownerReferences=[{"kind": "VirtualMachineInstance", "name": "vm"}])
    (repair,) = unblocking(machine, delete_pods=("shop/web-abc-x",))
    assert "in vain" in repair.holds[0].reason


def test_a_drain_into_a_fatal_config_stays_blocked():
    (repair,) = unblocking(web(), machine_config(NEW, files=FATAL), restart_workloads=("shop/web",))
    assert any("bad config" in hold.reason and not hold.variable for hold in repair.holds)

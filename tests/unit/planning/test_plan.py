"""Consent, scope and the digest, shown on the registry repair, which reboots every node."""

from dataclasses import replace

import pytest

from plugins.module_utils._base.errors import Refusal
from plugins.module_utils._base.options import Options
from plugins.module_utils._engine.admission import require_scope
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.topology import quorum_risk
from plugins.module_utils._planning.budget import RebootBudget
from tests.unit import builders, product
from tests.unit.builders import cluster_version, condition, node, obj
from tests.unit.diagnosis import clusters
from tests.unit.mco.render.clusters import after, edited, kubelet_config, settled
from tests.unit.product import PLANNERS, plan_for
from tests.unit.subjects.proxy.test_daemon_env import PROXY, daemon_set
from tests.unit.subjects.registries.test_registries import with_sources

CONSENT = {"max_reboots": 8, "allow_control_plane": True}


@pytest.fixture(scope="module")
def cluster():
    return with_sources(insecureRegistries=["$REGISTRY"])


def plan_of(cluster, **options):
    return plan_for(cluster, Options(**options), PLANNERS)


def reasons(plan):
    return " ".join(hold.reason for repair in plan.repairs for hold in repair.holds)


def etcd(message, status="True"):
    return obj(kinds.ETCD, "cluster", status={"conditions": [condition("EtcdMembersAvailable", status, message)]})


def test_the_plan_names_the_least_consent_that_releases_it(cluster):
    plan = plan_of(cluster)
    assert (plan.reboots, plan.consent, plan.runnable) == (
        8,
        {"mco_max_reboots": 8, "mco_allow_control_plane": True},
        [],
    )
    assert not plan_of(cluster, max_reboots=7, allow_control_plane=True).runnable
    assert not plan_of(cluster, max_reboots=8).runnable
    assert plan_of(cluster, **CONSENT).runnable


def test_the_digest_follows_intended_values_and_objects_but_not_consent_or_heartbeats(cluster):
    digest = plan_of(cluster).digest
    beat = node("worker-0", "worker", cluster.pools["worker"].target, age=5)
    image = {**cluster.image.raw, "metadata": {**cluster.image.metadata, "resourceVersion": "99"}}
    assert plan_of(cluster.changed([beat, image]), **CONSENT).digest == digest
    assert plan_of(with_sources(insecureRegistries=["$REGISTRY", "a.io"])).digest != digest
    image["metadata"]["uid"] = "another"
    assert plan_of(cluster.changed([image])).digest != digest


def test_an_independent_repair_goes_on_beside_a_held_one(cluster):
    plan = plan_of(cluster.changed([daemon_set(HTTP_PROXY=PROXY)]))
    assert [(repair.role, bool(repair.holds)) for repair in plan.repairs] == [
        ("clean_registry_sources", True),
        ("clean_daemon_env", False),
    ]


@pytest.mark.parametrize(
    "options", [{"ignore": ("registry_entry_invalid",)}, {"only": ("daemon_proxy_stale",)}, {"pools": ("absent",)}]
)
def test_what_is_out_of_scope_is_not_planned(cluster, options):
    assert plan_of(cluster, **options).repairs == ()


@pytest.mark.parametrize(
    ("options", "variable"), [({"pools": ("worker",)}, "mco_pools"), ({"nodes": ("worker-0",)}, "mco_nodes")]
)
def test_a_repair_that_reaches_beyond_the_scope_is_held(cluster, options, variable):
    assert [hold.variable for hold in plan_of(cluster, **CONSENT, **options).repairs[0].holds] == [variable]


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        (obj(kinds.INFRASTRUCTURE, "cluster", status={"controlPlaneTopology": "External"}), "HyperShift"),
        (obj(kinds.MACHINE_OS_CONFIG, "layers", {"machineConfigPool": {"name": "infra"}}), "layering"),
        (etcd("2 of 3 members are available, master-1 is unhealthy"), "master-1 is unhealthy"),
    ],
)
def test_no_consent_releases_these(cluster, extra, reason):
    plan = plan_of(cluster.changed([extra]), **CONSENT)
    assert not plan.runnable and reason in reasons(plan)


@pytest.mark.parametrize("topology", ["SingleReplica", "DualReplica"])
@pytest.mark.parametrize("version", ["4.6.40", "4.20.2"])
def test_a_small_control_plane_needs_consent_to_downtime_only_for_a_reboot(cluster, topology, version):
    small = cluster.changed([obj(kinds.INFRASTRUCTURE, "cluster", status={"controlPlaneTopology": topology})])
    small = small.changed([cluster_version(version)])
    (repair,) = plan_of(small, **CONSENT).repairs
    rebooted = any(name.startswith("master") and name not in repair.stay_up for name in repair.reboots)
    assert rebooted is (version == "4.6.40")
    assert [hold.variable for hold in repair.holds] == ["mco_allow_downtime"] * rebooted
    assert plan_of(small, **CONSENT, allow_downtime=True).runnable


def test_managed_clusters_are_only_diagnosed(cluster):
    assert "ARO" in reasons(plan_of(replace(cluster, managed_service="ARO"), **CONSENT))


def test_masters_that_update_two_at_a_time_would_lose_the_quorum(cluster):
    assert "2 of 3 nodes at once" in reasons(
        plan_of(cluster.changed([edited(cluster.pools["master"], maxUnavailable=2)]), **CONSENT)
    )


def test_only_the_member_that_is_down_already_may_be_touched(cluster):
    one_down = cluster.changed([node("master-0", "master", "x", ready=False)])
    assert [bool(quorum_risk(one_down, [name])) for name in ("master-0", "master-1", "worker-0")] == [
        False,
        True,
        False,
    ]
    assert quorum_risk(one_down.changed([etcd("1 of 3 members are available", "False")]), ["master-0"])


def test_a_node_counts_again_only_after_it_has_had_its_reboot(cluster):
    budget = RebootBudget().after(cluster, ["worker-0", "worker-1"]).after(cluster, ["worker-0"])
    assert budget.spent == 2
    assert budget.after(cluster.changed([node("worker-0", "worker", "newer")]), ["worker-0", "worker-1"]).spent == 3


def test_no_other_repair_sends_a_fatal_config_out_again():
    configs = [kubelet_config("one", "worker", maxPods=300), kubelet_config("two", "worker", podPidsLimit=99)]
    image = obj(kinds.IMAGE, "cluster", {"registrySources": {"insecureRegistries": [""]}})
    cluster = after(settled("4.6.40", *configs), image)
    assert len(plan_of(cluster, **CONSENT).runnable) == 2
    assert "bad config: Image/cluster" in reasons(plan_of(cluster, only=("kubelet_config_conflict",), **CONSENT))


def drifted(cluster):
    running = cluster.nodes["worker-0"].current
    return cluster.changed(
        [node("worker-0", "worker", running, state="Degraded", reason='content mismatch for file "/a"')]
    )


def test_what_no_consent_releases_is_said_for_every_repair(cluster):
    plan = plan_of(replace(drifted(cluster), managed_service="ARO"))
    assert [any("ARO" in hold.reason for hold in repair.holds) for repair in plan.repairs] == [True, True]


def test_a_restore_goes_on_beside_a_held_change_of_the_target(cluster):
    assert [repair.role for repair in plan_of(drifted(cluster)).runnable] == ["recover_nodes"]


@pytest.mark.parametrize("options", [{"pools": ("worker",)}, {"nodes": ("worker-0",)}])
def test_a_restart_of_every_daemon_reaches_beyond_any_scope(options):
    (repair,) = plan_of(settled("4.7.9").changed([daemon_set(HTTP_PROXY=PROXY)]), **options).repairs
    assert [hold.variable for hold in repair.holds] == [f"mco_{name}" for name in options]


@pytest.mark.parametrize("options", [{"pools": ("workers",)}, {"nodes": ("worker0",)}])
def test_a_scope_that_names_nothing_is_refused(cluster, options):
    ((name, (typo,)),) = options.items()
    with pytest.raises(Refusal, match=f"mco_{name} names no .*: {typo}; it has"):
        require_scope(Options(**options), cluster)


@pytest.mark.parametrize(("consent", "held"), [(0, True), (100, False)])
def test_a_waiting_rollout_is_listed_once_and_holds_every_repair_that_could_set_it_off(consent, held):
    reason = f'validating against {clusters.OLD}: content mismatch for file "/etc/motd"'
    drifted = [clusters.degraded(reason, f"w{number}", cordoned=True) for number in range(3)]
    changed = [
        builders.machine_config(*names, files={"/etc/new": "text"}) for names in ([clusters.NEW], ["50-new", "worker"])
    ]
    plan = product.plan_for(clusters.cluster(clusters.rolling(), *changed, *drifted), Options(max_reboots=consent))
    first, *others = plan.repairs
    assert (len(first.reboots), [len(repair.reboots) for repair in others]) == (3, [0, 0])
    assert [bool(repair.holds) for repair in plan.repairs] == [held] * 3

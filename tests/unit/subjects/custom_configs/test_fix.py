"""The plans of fix_generated_configs."""

import json
from functools import partial

import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_NAMESPACE
from plugins.module_utils._mco.generators.ownership import all_owners
from plugins.module_utils._planning.steps import with_value
from plugins.module_utils._subjects.custom_configs.orphan_repairs import plan_finalizers, plan_orphans
from plugins.module_utils._subjects.custom_configs.rewrite_repairs import plan_rewrites
from tests.unit.builders import machine_config, obj
from tests.unit.mco.render.clusters import BUILD, KUBELET_CONF, after, kubelet_config, rolled_out
from tests.unit.product import PLANNERS
from tests.unit.subjects.custom_configs.histories import (
    BOTH,
    LOGS,
    MASTER_CONFIG,
    NEW,
    OLD,
    WORKER_CONFIG,
    beside,
    history,
    in_force,
    only_repair,
    orphaned,
    plan_of,
    problems,
    repaired,
    reserving,
    rewritten,
    runtime_config,
    selector_moved,
    specs,
    swept_by_an_upgrade,
    upgraded,
)

FIX = (plan_orphans, plan_finalizers, plan_rewrites)
fix_of = partial(only_repair, planners=FIX)
MAX_PODS = kubelet_config("max-pods", "worker", maxPods=300)
UID = "0b1f4e2a-7c1d-4f6e-9a3b-5d8c2e1f0a9b"
REGISTRIES = "99-master-generated-registries"
CONTROLLER = obj(kinds.POD, "controller-1", namespace=MCO_NAMESPACE, labels={"k8s-app": "machine-config-controller"})


def without(cluster, name):
    return rolled_out(after(cluster, remove=[cluster.machine_configs[name].ref]))


@pytest.mark.parametrize("version", ["4.7.9", *BOTH])
def test_adoption_keeps_the_config_and_needs_no_consent(version):
    cluster = selector_moved(version)
    repair = fix_of(cluster, max_reboots=0, allow_control_plane=False)
    result = repaired(cluster)
    assert (repair.holds, repair.reboots, repair.pools) == ((), (), ("master",))
    assert not any(ref.kind == "MachineConfig" for step in repair.steps for ref in step.touches())
    assert specs(result) == {"burst": {"kubeAPIBurst": 7000}, "burst-master": {"kubeAPIBurst": 7000}}
    assert [owner.finalizers for owner in all_owners(result)] == [[WORKER_CONFIG], [MASTER_CONFIG]]
    assert problems(result) == []


@pytest.mark.parametrize(
    "config",
    [
        kubelet_config("gone", "worker", systemReserved={"memory": "13Gi"}, imageMinimumGCAge="5m", cpuCFSQuota=False),
        beside(kubelet_config("gone", "worker"), autoSizingReserved=True, logLevel=4),
        kubelet_config("gone", "infra"),
        runtime_config("gone", "worker", pidsLimit=2048, logLevel="debug", overlaySize="8G", logSizeMax="20000"),
    ],
)
def test_settings_are_recovered_exactly(config):
    cluster = orphaned(history(NEW, config), "gone")
    (owner,) = all_owners(repaired(cluster))
    assert owner.spec == config["spec"]
    assert fix_of(cluster).reboots == ()


def test_old_defaults_and_forbidden_fields_are_not_recovered():
    document = {
        "kind": "KubeletConfiguration",
        "clusterDNS": ["172.30.0.99"],
        "featureGates": {"SCTPSupport": True},
        "syncFrequency": "0s",
        "logging": {},
        "maxPods": 250,
        "podsPerCore": 10,
        "systemReserved": {"cpu": "500m", "memory": "13Gi", "ephemeral-storage": "1Gi"},
    }
    orphan = machine_config(WORKER_CONFIG, "worker", {KUBELET_CONF: json.dumps(document)}, built_by=BUILD)
    result = repaired(upgraded(history("4.9.0", orphan), WORKER_CONFIG))
    assert specs(result) == {"adopted-kubelet-worker": {"podsPerCore": 10, "systemReserved": {"memory": "13Gi"}}}


def test_an_unreadable_orphan_is_held():
    orphan = machine_config(WORKER_CONFIG, "worker", {KUBELET_CONF: "{ broken"}, built_by=BUILD)
    repair = fix_of(history(NEW, orphan))
    assert (repair.steps, repair.holds[0].variable) == ((), "mco_orphans")


@pytest.mark.parametrize("version", ["4.3.13", *BOTH])
def test_an_orphan_with_an_old_name(version):
    cluster = history(version, MAX_PODS)
    config, old_name = cluster.machine_configs[WORKER_CONFIG], f"99-worker-{UID}-kubelet"
    cluster = orphaned(cluster, "max-pods").changed(
        [with_value(config.raw, ["metadata", "name"], old_name)], [config.ref]
    )
    cluster = rewritten(cluster, kinds.POOL, "worker", ["metadata", "uid"], UID)
    if version == "4.3.13":
        cluster = cluster.changed(remove=[item.ref for item in cluster.source_configs if "registries" in item.name])
    result = repaired(cluster)
    names = [item.name for item in result.source_configs if item.name.endswith("-kubelet")]
    assert names == [old_name if version == "4.3.13" else WORKER_CONFIG]
    assert (in_force(result, "worker")["maxPods"], problems(result)) == (300, [])


@pytest.mark.parametrize("version", BOTH)
def test_an_orphan_joins_the_pools_other_owner(version):
    cluster = orphaned(history(version, kubelet_config("logs", "worker", **LOGS), MAX_PODS), "max-pods")
    result = repaired(cluster)
    assert specs(result) == {"logs": {**LOGS, "maxPods": 300}}
    assert problems(result) == []
    dropped = repaired(cluster, orphans="delete")
    assert in_force(dropped, "worker").items() >= {**LOGS, "maxPods": 250}.items()
    assert problems(dropped) == []


def test_deletion_states_its_cost():
    cluster = selector_moved(NEW)
    repair = fix_of(cluster, orphans="delete", max_reboots=0)
    assert "pool master: kubeAPIBurst 7000 -> (default)" in repair.notes
    assert [hold.values for hold in repair.holds] == [(3,)]
    result = repaired(cluster, orphans="delete")
    assert (list(specs(result)), MASTER_CONFIG in result.machine_configs, problems(result)) == (["burst"], False, [])


def test_an_owner_that_lost_its_label_gets_its_pool_back():
    cluster = history(NEW)
    cluster = rewritten(cluster, kinds.POOL, "worker", ["metadata", "labels", "size"], "big")
    cluster = rolled_out(after(cluster, kubelet_config("big", {"matchLabels": {"size": "big"}}, maxPods=300)))
    assert len(problems(cluster)) == 3
    result = repaired(cluster)
    assert (specs(result), problems(result), plan_of(cluster).reboots) == ({"big": {"maxPods": 300}}, [], 0)


def test_outdated_configs_that_one_sync_would_sweep_go_together():
    others = (kubelet_config("masters", "master", **reserving("5Gi")), kubelet_config("infra", "infra", maxPods=111))
    cluster = orphaned(history(NEW, MAX_PODS, *others), "max-pods", "masters")
    cluster = upgraded(cluster, WORKER_CONFIG, MASTER_CONFIG, "99-infra-generated-kubelet")
    result = repaired(cluster)
    assert fix_of(cluster).pools == ("infra", "master", "worker")
    assert [in_force(result, pool)["maxPods"] for pool in ("worker", "infra")] == [300, 111]
    assert (in_force(result, "master")["systemReserved.memory"], problems(result)) == ("5Gi", [])


@pytest.mark.parametrize("version", BOTH)
def test_a_stale_finalizer_alone_pauses_nothing(version):
    cluster = after(selector_moved(version), kubelet_config("masters", "master", kubeAPIBurst=7000))
    repair = fix_of(cluster)
    assert ([step.diff() for step in repair.steps], repair.pools) == (
        [([MASTER_CONFIG, WORKER_CONFIG], [WORKER_CONFIG])],
        (),
    )


@pytest.mark.parametrize("version", BOTH)
def test_a_missing_config_is_written_again_without_a_restart(version):
    cluster = without(history(version, MAX_PODS), WORKER_CONFIG).changed([CONTROLLER])
    result = repaired(cluster)
    assert len(fix_of(cluster).reboots) == 5
    assert [owner.spec for owner in all_owners(result)] == [MAX_PODS["spec"]]
    assert (in_force(result, "infra")["maxPods"], len(result.all(kinds.POD)), problems(result)) == (300, 1, [])


def test_a_rewrite_that_would_pick_a_winner_waits_for_the_merge():
    cluster = without(history(OLD, MAX_PODS, kubelet_config("logs", "worker", **LOGS)), WORKER_CONFIG)
    assert all("merge_kubelet_configs first" in repair.holds[0].reason for repair in plan_of(cluster, FIX).repairs)
    assert in_force(repaired(cluster), "worker").items() >= {**LOGS, "maxPods": 300}.items()


def test_a_restart_keeps_the_log_first():
    cluster = upgraded(history(NEW, MAX_PODS, CONTROLLER), REGISTRIES)
    repair = fix_of(cluster)
    assert [step.op for step in repair.steps] == ["keep_log", "restart_controller", "await_rewritten"]
    assert (repair.pools, repair.reboots) == (("infra", "master", "worker"), ())
    assert problems(repaired(cluster)) == []


def test_no_restart_where_pools_would_flap():
    cluster = upgraded(history(OLD, MAX_PODS, kubelet_config("logs", "worker", **LOGS), CONTROLLER), REGISTRIES)
    repair = fix_of(cluster)
    assert (repair.steps, "would flap" in repair.holds[0].reason) == ((), True)
    assert problems(repaired(cluster)) == []


def test_a_failing_generator_comes_first():
    cluster = upgraded(history(OLD, CONTROLLER), REGISTRIES)
    lists = {"allowedRegistries": ["quay.io"], "blockedRegistries": ["docker.io"]}
    repair = fix_of(rewritten(cluster, kinds.IMAGE, "cluster", ["spec", "registrySources"], lists))
    assert (repair.steps, "clean_registry_sources" in repair.holds[0].reason) == ((), True)


def test_the_ownerless_defaults_are_never_touched():
    defaults = [machine_config(f"{n}-worker-generated-kubelet", "worker", built_by=BUILD) for n in (97, 98)]
    assert plan_of(history(NEW, *defaults, CONTROLLER), orphans="delete").repairs == ()


def test_an_orphan_that_the_upgrade_has_swept_is_saved_while_the_nodes_run_it():
    swept = swept_by_an_upgrade()
    assert f"generated_config_orphaned:{MASTER_CONFIG}" in problems(swept)
    result = repaired(swept)
    assert (in_force(result, "master")["kubeAPIBurst"], problems(result)) == (7000, [])
    assert list(specs(repaired(swept, orphans="delete"))) == ["burst"]
    assert problems(rolled_out(after(swept))) == ["finalizer_stale:KubeletConfig/burst"]


@pytest.mark.parametrize("gone", [0, 3])
@pytest.mark.parametrize("rule", ["registry_sources_conflict", "finalizer_stale"])
def test_no_other_repair_costs_a_swept_orphan_its_settings(rule, gone):
    lists = {"allowedRegistries": ["quay.io"], "blockedRegistries": ["docker.io"]}
    cluster = rewritten(swept_by_an_upgrade(), kinds.IMAGE, "cluster", ["spec", "registrySources"], lists)
    cluster = cluster.changed(remove=[cluster.nodes[f"master-{number}"].ref for number in range(gone)])
    plan = partial(plan_of, cluster, PLANNERS, registry_keep="blocked")
    (alone,) = plan(only=(rule,)).repairs
    assert [hold.variable for hold in alone.holds] == ["mco_orphans"]
    assert plan(only=(rule,), orphans="delete").runnable
    assert [bool(repair.holds) for repair in plan().repairs] == [False, False]

"""The rules on KubeletConfigs, ContainerRuntimeConfigs and what is generated from them."""

from dataclasses import replace

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.generation import BUILD_ANNOTATION, generation_lag
from plugins.module_utils._subjects.custom_configs import generated_rules, owner_rules
from tests.unit.builders import ago, condition, machine_config, obj
from tests.unit.mco.render.clusters import BUILD, KUBELET_CONF, after, kubelet_config
from tests.unit.product import diagnose
from tests.unit.subjects.custom_configs.histories import (
    BOTH,
    LOGS,
    MASTER_CONFIG,
    NEW,
    NEXT_BUILD,
    OLD,
    WORKER_CONFIG,
    beside,
    findings,
    history,
    incident_c,
    orphaned,
    plan_of,
    problems,
    reserving,
    rewritten,
    runtime_config,
    selector_moved,
    upgraded,
)

MAX_PODS = kubelet_config("max-pods", "worker", maxPods=300)
DEFAULTS = machine_config("98-infra-generated-kubelet", "infra", {KUBELET_CONF: "maxPods: 250\n"}, built_by=BUILD)


@pytest.mark.parametrize("version", ["4.3.13", OLD, "4.8.2", "4.14.1", NEW, "4.22.0"])
def test_one_owner_per_pool_is_healthy(version):
    cluster = history(
        version, MAX_PODS, kubelet_config("masters", "master"), runtime_config("pids", "worker", pidsLimit=99)
    )
    assert findings(cluster) == {}
    assert generation_lag(cluster, cluster.pools["infra"]) == []


def test_a_conflict_says_what_is_in_force_and_what_is_lost():
    lost = "logrotation: lost: containerLogMaxFiles=7, containerLogMaxSize=100Mi"
    kept = "set-allocatable: in force: systemReserved.cpu=500m, systemReserved.memory=13Gi"
    for version in BOTH:
        conflict = findings(incident_c(version))["kubelet_config_conflict:worker"]
        assert (conflict.severity, conflict.evidence, conflict.pools) == ("warning", (lost, kept), ("infra", "worker"))


@pytest.mark.parametrize(("version", "standing"), [(OLD, "lost"), (NEW, "in force")])
def test_shadowing_is_per_file(version, standing):
    cluster = history(version, kubelet_config("reserve", "worker", **reserving("13Gi")), MAX_PODS)
    assert findings(cluster)["kubelet_config_conflict:worker"].evidence[1].startswith(f"reserve: {standing}:")


def test_flapping_is_read_from_the_log():
    lines = [f"Pool worker: now targeting: rendered-worker-{name}" for name in "aba"]
    cluster = replace(incident_c(OLD), logs={"machine-config-controller": lines})
    assert "flapping" in findings(cluster)["kubelet_config_conflict:worker"].evidence[-1]
    assert "flapping" not in findings(cluster)["kubelet_config_conflict:master"].evidence[-1]


@pytest.mark.parametrize(
    ("version", "second", "severity"),
    [
        (NEW, {"logLevel": "debug"}, "info"),
        (NEW, {"pidsLimit": 50}, "warning"),
        (OLD, {"logLevel": "debug"}, "warning"),
    ],
)
def test_runtime_configs_clash_only_over_one_file(version, second, severity):
    padded = runtime_config("a", "worker", pidsLimit=2048, overlaySize="0")
    cluster = history(version, padded, runtime_config("b", "worker", overlaySize="0", **second))
    assert findings(cluster)["runtime_config_conflict:worker"].severity == severity


@pytest.mark.parametrize(("version", "culprit"), [(OLD, "own"), (NEW, "max-pods")])
def test_own_plus_inherited_is_no_conflict(version, culprit):
    found = findings(history(version, MAX_PODS, kubelet_config("own", "infra", maxPods=111)))
    assert list(found) == ["kubelet_config_not_inherited:infra"]
    assert [(item.severity, item.names("KubeletConfig")) for item in found.values()] == [("info", [culprit])]


def test_a_custom_pools_defaults_hide_workers_file_but_not_its_reservation():
    cluster = history(NEW, DEFAULTS, kubelet_config("both", "worker", maxPods=300, **reserving("13Gi")))
    (finding,) = findings(cluster).values()
    assert finding.evidence == ("maxPods=300 of both gives way to 98-infra-generated-kubelet",)


def test_a_performance_profile_on_its_own_pool_is_no_finding():
    tuned = kubelet_config("performance-rt", "infra", cpuManagerPolicy="static")
    tuned["metadata"]["ownerReferences"] = [{"kind": "PerformanceProfile", "name": "rt"}]
    assert findings(history(NEW, MAX_PODS, tuned)) == {}


@pytest.mark.parametrize(
    ("version", "config", "severity", "pools"),
    [
        (NEW, kubelet_config("bad", "worker", clusterDomain="x"), "critical", ("worker",)),
        (OLD, kubelet_config("bad", "worker", clusterDomain="x"), "warning", ("worker",)),
        (OLD, kubelet_config("bad", "worker", evictionSoft={"memory.available": "1Gi"}), "warning", ("worker",)),
        (
            NEW,
            beside(kubelet_config("bad", "infra", **reserving("2Gi")), autoSizingReserved=True),
            "critical",
            ("infra",),
        ),
        (NEW, kubelet_config("bad", "master", systemReserved={"cpu": 1}), "critical", ("master",)),
        (OLD, kubelet_config("bad", "master", maxPods="300"), "warning", ("master",)),
        (NEW, kubelet_config("bad", {}), "critical", ("infra", "master", "worker")),
        (NEW, kubelet_config("bad", "nowhere"), "warning", ()),
        (NEW, runtime_config("bad", "master", pidsLimit=3), "critical", ("master",)),
        ("4.22.0", kubelet_config("bad", "master", failSwapOn=False), "critical", ("master",)),
    ],
)
def test_a_failure_names_the_pools_that_it_freezes(version, config, severity, pools):
    (finding,) = findings(history(version, config)).values()
    assert (finding.rule, finding.severity, finding.pools) == ("custom_config_failed", severity, pools)


def test_the_eleventh_fails():
    cluster = history(NEW, *(kubelet_config(f"kc-{number:02}", "worker", maxPods=200 + number) for number in range(11)))
    assert problems(cluster) == ["custom_config_failed:KubeletConfig/kc-10", "kubelet_config_conflict:worker"]
    failure = findings(cluster)["custom_config_failed:KubeletConfig/kc-10"]
    assert (failure.caused_by, failure.advice[:5]) == (("kubelet_config_conflict:worker",), "Merge")
    assert [repair.findings for repair in plan_of(cluster).repairs] == [(*failure.caused_by, failure.id)]


@pytest.mark.parametrize("version", BOTH)
@pytest.mark.parametrize("pool", ["worker", "not-created-yet"])
def test_a_new_object_gets_time(version, pool):
    fresh = kubelet_config("fresh", pool, **LOGS)
    fresh["metadata"]["creationTimestamp"] = ago(5)
    cluster = history(version).changed([fresh])
    assert findings(cluster) == {}
    assert bool(generation_lag(cluster, cluster.pools["infra"])) == (pool == "worker")


@pytest.mark.parametrize("version", BOTH)
def test_a_corrected_object_gets_time(version):
    cluster = history(version, kubelet_config("bad", "worker", clusterDomain="x"))
    corrected = beside(cluster.get(kinds.KUBELET_CONFIG, "bad").raw, kubeletConfig={"maxPods": 9})
    corrected["status"] = {**corrected["status"], "conditions": [condition("Failure", "False")]}
    edit = {"manager": "oc", "time": ago(3), "fieldsV1": {"f:spec": {}}}
    corrected["metadata"] = {**corrected["metadata"], "generation": 2, "managedFields": [edit]}
    assert findings(cluster.changed([corrected])) == {}


@pytest.mark.parametrize("version", ["4.3.13", *BOTH])
def test_a_moved_selector_leaves_an_orphan_and_a_finalizer(version):
    found = findings(selector_moved(version))
    assert sorted(finding.rule for finding in found.values()) == ["finalizer_stale", "generated_config_orphaned"]
    assert found[f"generated_config_orphaned:{MASTER_CONFIG}"].evidence == ("it sets kubeAPIBurst=7000",)


@pytest.mark.parametrize("version", BOTH)
def test_the_orphans_finalizer_is_the_same_fault_with_the_same_repair(version):
    cluster = selector_moved(version)
    orphan, finalizer = findings(cluster).values()
    assert finalizer.caused_by == (orphan.id,)
    assert [repair.findings for repair in plan_of(cluster).repairs] == [(orphan.id, finalizer.id)]


def test_a_users_config_of_a_generated_name_is_no_orphan():
    assert findings(history(NEW, machine_config(WORKER_CONFIG, "worker"), DEFAULTS)) == {}


@pytest.mark.parametrize(("version", "severity"), [(OLD, "warning"), (NEW, "critical")])
def test_an_outdated_orphan_is_stale_at_once(version, severity):
    found = findings(upgraded(orphaned(history(version, MAX_PODS), "max-pods"), WORKER_CONFIG, age=5))
    assert {name: finding.severity for name, finding in found.items()} == {
        f"generated_config_orphaned:{WORKER_CONFIG}": severity,
        f"generated_config_stale:{WORKER_CONFIG}": severity,
    }


def test_the_first_minutes_of_an_upgrade_are_no_alarm():
    cluster = history(NEW, MAX_PODS, DEFAULTS)
    behind = (WORKER_CONFIG, "98-infra-generated-kubelet", "99-master-generated-registries")
    early = upgraded(cluster, *behind, age=90)
    assert problems(early) == problems(early.changed(remove=[early.machine_configs[WORKER_CONFIG].ref])) == []
    stale = sorted(f"generated_config_stale:{name}" for name in behind)
    assert problems(upgraded(cluster, *behind, age=900)) == stale
    operator = obj(kinds.CLUSTER_OPERATOR, "machine-config", status={"conditions": [condition("Degraded")]})
    assert problems(early.changed([operator])) == stale


@pytest.mark.parametrize(("age", "stale"), [(8, []), (900, [f"generated_config_stale:{WORKER_CONFIG}"])])
def test_a_pools_own_refusal_dates_the_upgrade(age, stale):
    cluster = upgraded(history(NEW, MAX_PODS), WORKER_CONFIG)
    message = f"Ignoring MC {WORKER_CONFIG} generated by older version {BUILD} (my version: {NEXT_BUILD})"
    refusal = [condition("RenderDegraded", message=message, age=age)]
    cluster = rewritten(cluster, kinds.POOL, "worker", ["status", "conditions"], refusal)
    assert problems(cluster) == stale
    assert diagnose(cluster, Options()).status == ("stuck" if stale else "progressing")


def test_a_fresh_template_sync_long_after_the_upgrade_hides_nothing():
    synced = [condition("TemplateControllerCompleted", age=60)]
    cluster = history(NEW, MAX_PODS)
    cluster = rewritten(
        cluster, kinds.CONTROLLER_CONFIG, cluster.controller_config.name, ["status", "conditions"], synced
    )
    cluster = rewritten(
        cluster, kinds.MACHINE_CONFIG, WORKER_CONFIG, ["metadata", "annotations", BUILD_ANNOTATION], "0"
    )
    assert problems(cluster) == [f"generated_config_stale:{WORKER_CONFIG}"]


@pytest.mark.parametrize("version", BOTH)
def test_a_deleted_config_is_missing(version):
    cluster = history(version, MAX_PODS)
    gone = after(cluster, remove=[cluster.machine_configs[WORKER_CONFIG].ref])
    assert problems(gone) == [f"generated_config_missing:max-pods/{WORKER_CONFIG}"]
    assert problems(rewritten(gone, kinds.KUBELET_CONFIG, "max-pods", ["metadata", "deletionTimestamp"], ago(1))) == []


@pytest.mark.parametrize("kind", [kinds.KUBELET_CONFIG, kinds.MACHINE_CONFIG])
def test_not_collected_is_not_deleted(kind):
    cluster = history(NEW, MAX_PODS)
    absent = {kind, kinds.RUNTIME_CONFIG}
    dump = replace(cluster.changed(remove=[item.ref for item in cluster.all(kind)]), complete=cluster.complete - absent)
    diagnosis = diagnose(dump, Options(), (*owner_rules.RULES, *generated_rules.RULES))
    assert diagnosis.findings == ()
    assert {"generated_config_orphaned", "generated_config_missing"} <= set(dict(diagnosis.skipped))

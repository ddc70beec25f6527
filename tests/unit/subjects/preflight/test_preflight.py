import json
from dataclasses import replace

import pytest
import yaml

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.options import Options
from plugins.module_utils._diagnosis.diagnose import Judge
from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.objects import Ref
from plugins.module_utils._mco.render.manifests import apply_manifests
from plugins.module_utils._operations.preflight import PREFLIGHT
from plugins.module_utils._sources.manifest_files import read_manifests
from plugins.module_utils._subjects.catalogue import RULES
from plugins.module_utils._subjects.preflight.verdicts import judge_change
from tests.integration.calls import params_for
from tests.shared_data import needs_shared
from tests.unit.builders import POOL_LABEL, node, obj, pool
from tests.unit.mco.render.clusters import (
    REGISTRIES_CONF,
    after,
    edited,
    ignition,
    kubelet_config,
    rolled_out,
    settled,
    with_file,
)
from tests.unit.mco.render.recorded import load
from tests.unit.subjects.preflight.verdicts import alarms, patch, registries

RELEASES = ["4.6.40", "4.20.2"]
LOGS = kubelet_config("logs", "worker", containerLogMaxFiles=7)
MIRRORS = obj(
    kinds.CONTENT_SOURCE_POLICY,
    "m",
    {"repositoryDigestMirrors": [{"source": "a.example/x", "mirrors": ["m.example/x"]}]},
)
RUNTIME = patch(kinds.RUNTIME_CONFIG, "pids", machineConfigPoolSelector={"matchLabels": {POOL_LABEL + "worker": ""}})


def misplaced(manifest, **fields):
    return {**manifest, "spec": {**manifest["spec"], **fields}}


def judge(cluster, *items, delete=(), last_applied=None, **options):
    manifests = [*read_manifests(delete, "deletions", delete=True), *read_manifests(items, "manifests")]
    return judge_change(cluster, manifests, last_applied or {}, Judge(Options(**options), RULES))


def costs(verdict):
    return {item.pool: (len(item.nodes), item.cost.action) for item in verdict.impact if item.nodes}


REJECTED = [
    (registries(allowedRegistries=["quay.io"], blockedRegistries=["docker.io"]), "registry_sources_conflict"),
    (kubelet_config("logs", "master", containerLogMaxFiles=7), "generated_config_orphaned"),
    (kubelet_config("second", "worker", maxPods=300), "kubelet_config_conflict"),
    (registries(insecureRegistries=[""]), "registry_entry_invalid"),
    (registries(insecureRegistries=["$PRIVATE_REGISTRY"]), "registry_entry_invalid"),
    (registries(allowedRegistries=["docker.io"]), "registry_policy_blocks_release"),
    (kubelet_config("nowhere", "wroker", maxPods=300), "custom_config_failed"),
    (kubelet_config("dns", "master", clusterDNS=["10.0.0.1"]), "custom_config_failed"),
    (ignition("50-x", version="9.9.9"), "machine_config_invalid"),
    (ignition("50-x", passwd={"users": [{"name": "alice"}]}), "machine_config_invalid"),
    (with_file("50-x", role="wroker"), "machine_config_invalid"),
    (ignition("50-x", spec={"kernelArgument": ["quiet"]}), "machine_config_invalid"),
    (kubelet_config("gc", "master", imageGCHighThresholdPercent=70), "custom_config_failed"),
    (kubelet_config("soft", "master", evictionSoft={"memory.available": "1Gi"}), "custom_config_failed"),
    (kubelet_config("period", "master", cpuManagerReconcilePeriod=5), "custom_config_failed"),
    (patch(kinds.POOL, "master", nodeSelector={"matchLabels": {"mastr": ""}}), "node_pool_ambiguous"),
    (ignition("50-x", passwd={"users": [{"name": "core", "sshAuthorizedKeys": ["a", "a"]}]}), "machine_config_invalid"),
    (misplaced(kubelet_config("pods", "master"), maxPods=300), "custom_config_failed"),
    (misplaced(RUNTIME, containerRuntimeConfig={"pidLimit": 2048}), "custom_config_failed"),
    (misplaced(RUNTIME, pidsLimit=2048), "custom_config_failed"),
    (patch(kinds.POOL, "worker", maxUnavilable=2), "manifest_field_unknown"),
    (patch(kinds.IMAGE, insecureRegistries=["r.example"]), "manifest_field_unknown"),
    (registries(insecureRegistry=["r.example"]), "manifest_field_unknown"),
    (patch(kinds.PROXY, httpproxy="http://p:1"), "manifest_field_unknown"),
    (misplaced(MIRRORS, imageDigestMirrors=[]), "manifest_field_unknown"),
    (
        with_file("99-z", f"{REGISTRIES_CONF}.d/z.conf", "data:,unqualified-search-registries=['a/b']"),
        "machine_config_invalid",
    ),
    (with_file("99-z", REGISTRIES_CONF, "data:,%5B%5Bregistry%5D%5D%0Ainsecure=true"), "machine_config_invalid"),
]
PASSED = [
    misplaced(RUNTIME, containerRuntimeConfig={"pidsLimit": 2048}),
    misplaced(kubelet_config("pods", "master", maxPods=300), maxPods=None),
    kubelet_config("period", "master", cpuManagerReconcilePeriod="1m0.5s", imageGCHighThresholdPercent=90),
    with_file("50-x"),
    ignition("50-x", "master", spec={"kernelArguments": ["quiet"]}),
    kubelet_config("logs", "worker", containerLogMaxFiles=9),
    kubelet_config("masters", "master", maxPods=300),
    registries(insecureRegistries=["registry.example.net:5000"]),
    registries(blockedRegistries=["docker.io"]),
    MIRRORS,
    patch(kinds.PROXY, httpProxy="http://proxy.example.com:3128"),
    patch(kinds.POOL, "worker", maxUnavailable=2),
    pool("gpu", ""),
]


@pytest.fixture(
    scope="module", params=[*RELEASES, *(pytest.param(f"{v}-baseline", marks=needs_shared) for v in ("4.6", "4.20"))]
)
def cluster(request):
    """A healthy cluster whose workers have one KubeletConfig."""
    if request.param in RELEASES:
        return settled(request.param, LOGS)
    recorded = after(load(f"{request.param}:objects"), LOGS)
    nodes = [
        node(item.name, name, pool.target) for name, pool in recorded.pools.items() for item in recorded.nodes_of(pool)
    ]
    return recorded.changed(nodes)


@pytest.mark.parametrize(("change", "rule"), REJECTED)
def test_what_starts_an_incident_is_rejected(cluster, change, rule):
    verdict = judge(cluster, change)
    assert rule in alarms(verdict)
    assert not any("Run remediate" in finding.advice for finding in verdict.counted.findings)


@pytest.mark.parametrize("change", PASSED)
def test_an_ordinary_change_passes(cluster, change):
    assert alarms(judge(cluster, change)) == set()


def test_a_field_that_the_cluster_has_stored_is_one_that_its_api_knows():
    newer = misplaced(LOGS, ofALaterRelease=1)
    assert alarms(judge(settled("4.20.2", newer), misplaced(newer, ofALaterRelease=2))) == set()


def test_applying_what_is_there_costs_nothing(cluster):
    verdict = judge(cluster, LOGS, cluster.image.raw, cluster.pools["worker"].raw)
    assert (alarms(verdict), costs(verdict)) == (set(), {})


@pytest.mark.parametrize(
    ("version", "change", "expected"),
    [
        ("4.20.2", with_file("50-x"), {"worker": (3, "reboot"), "infra": (2, "reboot")}),
        ("4.20.2", with_file("50-x", role="infra"), {"infra": (2, "reboot")}),
        ("4.6.40", MIRRORS, {"master": (3, "reboot"), "worker": (3, "reboot"), "infra": (2, "reboot")}),
        ("4.20.2", MIRRORS, {"master": (3, "reload"), "worker": (3, "reload"), "infra": (2, "reload")}),
        (
            "4.20.2",
            registries(insecureRegistries=["r.example"]),
            {"master": (3, "drain"), "worker": (3, "drain"), "infra": (2, "drain")},
        ),
        (
            "4.20.2",
            patch(kinds.PROXY, httpProxy="http://p:1"),
            {"master": (3, "reboot"), "worker": (3, "reboot"), "infra": (2, "reboot")},
        ),
        ("4.20.2", patch(kinds.PROXY, noProxy="a.example"), {}),
        ("4.20.2", patch(kinds.POOL, "worker", maxUnavailable=2), {}),
    ],
)
def test_impact(version, change, expected):
    assert costs(judge(settled(version), change)) == expected


def test_only_the_node_that_moves_between_pools_pays():
    moved = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": "worker-0", "labels": {"node-role.kubernetes.io/infra": ""}},
    }
    verdict = judge(settled("4.20.2", with_file("50-x", role="infra")), moved)
    assert [item.nodes for item in verdict.impact if item.nodes] == [("worker-0",)]


def test_a_layered_pool_is_assumed_to_reboot():
    cluster = settled("4.20.2", obj(kinds.MACHINE_OS_CONFIG, "infra", {"machineConfigPool": {"name": "infra"}}))
    assert costs(judge(cluster, MIRRORS)) == {"master": (3, "reload"), "worker": (3, "reload"), "infra": (2, "reboot")}


def test_a_policy_in_the_same_change_counts():
    policy = {"files": [{"path": "/etc/example", "actions": [{"type": "None"}]}]}
    status = {"nodeDisruptionPolicyStatus": {"clusterPolicies": {"files": []}}}
    cluster = settled("4.20.2", obj(kinds.MACHINE_CONFIGURATION, "cluster", status=status))
    verdict = judge(cluster, with_file("50-x"), patch(kinds.MACHINE_CONFIGURATION, nodeDisruptionPolicy=policy))
    assert costs(verdict) == {"worker": (3, "none"), "infra": (2, "none")}


@pytest.mark.parametrize(("version", "expected"), [("4.7.9", {"daemon_proxy_stale"}), ("4.20.2", set())])
def test_removing_a_proxy_leaves_its_variables_behind_on_old_releases(version, expected):
    spec = {"template": {"spec": {"containers": [{"name": "machine-config-daemon"}]}}}
    daemons = obj(kinds.DAEMON_SET, "machine-config-daemon", spec, namespace=kinds.MCO_NAMESPACE)
    proxied = rolled_out(after(settled(version, daemons), obj(kinds.PROXY, "cluster", {"httpProxy": "http://p:1"})))
    assert alarms(judge(proxied, patch(kinds.PROXY, httpProxy=None))) == expected


def test_old_findings_do_not_count_unless_the_change_adds_to_them():
    cluster = settled("4.20.2", LOGS, kubelet_config("second", "worker", maxPods=300))
    unrelated = judge(cluster, with_file("50-x"))
    assert (alarms(unrelated), unrelated.counted.status, unrelated.diagnosis.status) == (
        set(),
        "progressing",
        "at_risk",
    )
    third = kubelet_config("third", "worker", podPidsLimit=2048)
    assert alarms(judge(cluster, third)) == {"kubelet_config_conflict"}
    assert alarms(judge(cluster, third, ignore=("kubelet_config_conflict",))) == set()


def test_a_second_bad_entry_is_new():
    cluster = rolled_out(after(settled(), registries(insecureRegistries=["$ONE"])))
    assert alarms(judge(cluster, registries(insecureRegistries=["$ONE", "$TWO"]))) == {"registry_entry_invalid"}


def test_a_patch_keeps_other_fields_and_what_was_applied_before_goes():
    cluster = rolled_out(after(settled(), registries(blockedRegistries=["docker.io"])))
    allow = registries(allowedRegistries=["quay.io", "registry.example.com"])
    assert "registry_sources_conflict" in alarms(judge(cluster, allow))
    assert alarms(judge(cluster, allow, last_applied={cluster.image.ref: cluster.image.raw})) == set()
    allow["spec"]["registrySources"]["blockedRegistries"] = None
    assert alarms(judge(cluster, allow)) == set()


@pytest.mark.parametrize(
    ("recorded", "labels"), [(None, ["master"]), (LOGS, ["master"]), ({"spec": {}}, ["master", "worker"])]
)
def test_an_existing_object_keeps_its_identity(recorded, labels):
    cluster, ref = settled("4.20.2", LOGS), Ref("KubeletConfig", "logs")
    moved = kubelet_config("logs", "master", maxPods=300)
    moved["metadata"].update(uid="other", namespace="kustomized")
    old = cluster.objects[ref]
    new = apply_manifests(cluster, read_manifests([moved], "m"), {} if recorded is None else {ref: recorded}).objects[
        ref
    ]
    assert (new.uid, new.finalizers, new.status) == (old.uid, old.finalizers, old.status) and old.finalizers
    assert sorted(new.selector["matchLabels"]) == [POOL_LABEL + name for name in labels]


def test_every_way_to_write_a_deletion():
    config = with_file("50-x")
    cluster = settled("4.20.2", config)
    for verdict in (
        judge(cluster, {**config, "state": "absent"}),
        judge(cluster, {**config, "$patch": "delete"}),
        judge(cluster, delete=[config]),
        judge(cluster, delete=["machineconfig/50-x"]),
    ):
        assert (alarms(verdict), costs(verdict)) == (set(), {"worker": (3, "reboot"), "infra": (2, "reboot")})
    with pytest.raises(InputError, match="does not exist"):
        judge(cluster, delete=["MachineConfig/50-y"])


def test_deleting_a_pool_takes_the_config_that_its_nodes_run():
    assert "rendered_config_missing" in alarms(judge(settled(), delete=["MachineConfigPool/infra"]))


def test_a_pool_must_select_the_base_configs():
    cluster = settled("4.20.2", with_file("50-x", role="infra"))
    selector = {"matchLabels": {kinds.MCO_PREFIX + "role": "infra"}}
    assert "machine_config_invalid" in alarms(
        judge(cluster, edited(cluster.pools["infra"], machineConfigSelector=selector))
    )


def test_other_kinds_are_listed_and_those_that_reach_nodes_are_assumed_to_reboot():
    harmless = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "b"}}
    cgroups = {"apiVersion": "config.openshift.io/v1", "kind": "Node", "metadata": {"name": "cluster"}}
    cgroups["spec"] = {"cgroupMode": "v2"}
    verdict = judge(settled(), harmless)
    assert ([str(item.ref) for item, why in verdict.not_judged], costs(verdict)) == (["ConfigMap/b/a"], {})
    assert {(item.cost.action, item.cost.certain) for item in judge(settled(), cgroups).impact} == {("reboot", False)}


def test_a_dump_without_the_sources_still_rejects_what_no_node_can_take():
    whole = settled()
    gone = [*(config.ref for config in whole.machine_configs.values()), whole.image.ref]
    cluster = replace(whole.changed(remove=gone), live=False, complete=frozenset([kinds.POOL, kinds.NODE]))
    assert alarms(judge(cluster, ignition("50-x", passwd={"users": [{"name": "alice"}]}))) == {"machine_config_invalid"}
    ordinary = judge(cluster, with_file("50-x"))
    assert alarms(ordinary) == set() and [item.cost.certain for item in ordinary.impact if item.nodes] == [False, False]
    assert "without Image/cluster" in judge(cluster, MIRRORS).counted.error


@pytest.mark.parametrize("version", RELEASES)
def test_one_name_for_two_pools_in_one_change_is_rejected(version):
    twins = [kubelet_config("burst", name, kubeAPIBurst=7000) for name in ("master", "worker")]
    assert "generated_config_orphaned" in alarms(judge(settled(version), *twins))
    assert alarms(judge(settled(version), twins[0], twins[0])) == set()


def test_a_change_that_is_wrong_in_itself_is_named_on_any_dump():
    whole = settled()
    unseen = {kinds.KUBELET_CONFIG, kinds.IMAGE}
    cluster = replace(whole.changed(remove=[whole.image.ref]), live=False, complete=whole.complete - unseen)
    verdict = judge(cluster, LOGS, kubelet_config("more", "worker", maxPods=9), registries(insecureRegistries=[""]))
    assert {item.rule for item in verdict.counted.findings} >= {"kubelet_config_conflict", "registry_entry_invalid"}


def test_a_dump_without_the_siblings_cannot_pass_a_kubelet_config():
    cluster = settled()
    verdict = judge(replace(cluster, live=False, complete=cluster.complete - {kinds.KUBELET_CONFIG}), LOGS)
    assert verdict.counted.status == "unknown" and "KubeletConfig/logs cannot be judged" in verdict.counted.error


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({**LOGS, "kind": "KubletConfig"}, "has no kind"),
        ({**LOGS, "apiVersion": "v1"}, "write `kind: KubeletConfig` and `apiVersion"),
        ({**LOGS, "apiVersion": kinds.MCO_PREFIX + "v2"}, "write `apiVersion"),
        ({**LOGS, "metadata": {}}, "name is missing"),
        ({**LOGS, "kubeletConfig": {}}, "unknown field"),
        ({**LOGS, "state": "gone"}, "a deletion is written"),
        ({**LOGS, "spec": []}, "must be a mapping"),
        (patch(kinds.IMAGE, "clsuter"), "named `cluster`"),
        ({"spec": {}}, "needs apiVersion and kind"),
        ("", "no manifest"),
        (7, "other than Kubernetes objects"),
    ],
)
def test_a_mistaken_manifest_is_an_error(item, message):
    with pytest.raises(InputError, match=message):
        read_manifests([item], "manifests")


def test_files_and_folders(tmp_path):
    for path, message in ((tmp_path / "typo.yaml", "cannot read"), (tmp_path, "no manifest")):
        with pytest.raises(InputError, match=message):
            read_manifests([str(path)], "manifests")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.json").write_text(json.dumps(with_file("c")))
    (tmp_path / "a.yml").write_text(yaml.safe_dump_all([with_file("a"), with_file("b")]))
    (tmp_path / "README.md").write_text("text")
    found = read_manifests([str(tmp_path), yaml.safe_dump(with_file("d"))], "manifests")
    assert [item.ref.name for item in found] == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("before", "change", "expected"),
    [
        ({"paused": True}, {"paused": False}, {"worker": (3, "reboot")}),
        ({}, {"maxUnavailable": 2}, {"worker": (3, "reboot")}),
        ({"paused": True}, {"maxUnavailable": 2}, {}),
        ({}, {"paused": True}, {}),
    ],
)
def test_a_change_that_releases_a_pending_rollout_costs_its_reboots(before, change, expected):
    pending = after(settled(), with_file("50-x"))
    cluster = pending.changed([edited(pending.pools["worker"], **before)])
    assert costs(judge(cluster, patch(kinds.POOL, "worker", **change))) == expected


def test_another_fault_in_an_object_that_already_has_one_is_new_and_one_fewer_is_not():
    cluster = settled("4.20.2", registries(insecureRegistries=["$A", "$B"]))
    assert alarms(judge(cluster, registries(insecureRegistries=["ok.example", "$B"]))) == set()
    assert alarms(judge(cluster, registries(insecureRegistries=["$A", "$B", "$C"]))) == {"registry_entry_invalid"}
    idle = settled("4.6.40", kubelet_config("x", "wroker", maxPods=300))
    assert alarms(judge(idle, kubelet_config("x", "worker", clusterDomain="x"))) == {"custom_config_failed"}


def test_an_error_in_the_manifests_fails_with_a_report(tmp_path):
    result = PREFLIGHT(
        params_for(PREFLIGHT, manifests=str(tmp_path / "absent.yaml"), fail_on="never"), False, False, print
    )
    assert (result["failed"], result["report"]["status"]) == (True, "unknown") and "absent.yaml" in result["msg"]


@pytest.mark.parametrize(("version", "reaches_nodes"), [("4.21.3", False), ("4.22.3", True)])
def test_an_edit_of_a_template_reaches_the_nodes_once_the_controller_no_longer_watches_them(version, reaches_nodes):
    cluster = settled(version)
    verdict = judge(cluster, edited(cluster.machine_configs["00-worker"], kernelArguments=["quiet"]))
    assert (bool(costs(verdict)), bool(verdict.not_judged)) == (reaches_nodes, not reaches_nodes)

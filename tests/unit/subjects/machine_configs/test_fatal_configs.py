"""A fatal config is named wherever it stands, and nothing that is printed would release it."""

from urllib.parse import quote

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.daemon.node_states import is_fatal
from plugins.module_utils._mco.startup.fatal import fatal_files
from tests.unit.builders import node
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
from tests.unit.product import diagnose
from tests.unit.subjects.preflight.test_preflight import judge
from tests.unit.subjects.preflight.verdicts import alarms, patch, registries

DROP_IN = f"{REGISTRIES_CONF}.d/99-x.conf"


def file_config(text, path=DROP_IN, name="99-x", role="worker"):
    return with_file(name, path, f"data:,{quote(text)}", role)


NO_LOCATION = file_config('[[registry]]\nlocation = ""\n')
THRESHOLDS = kubelet_config("gc", "worker", imageGCHighThresholdPercent=50, imageGCLowThresholdPercent=70)
FATAL = {
    "no location": NO_LOCATION,
    "broken drop-in": file_config('[[registry]\nlocation = "quay.io\n'),
    "broken registries.conf": file_config('[[registry]\nlocation = "quay.io\n', REGISTRIES_CONF),
    "broken crio.conf.d": file_config("[crio.runtime\nfoo=", "/etc/crio/crio.conf.d/99-x"),
    "broken storage.conf": file_config("[storage", "/etc/containers/storage.conf"),
    "broken kubelet.conf": file_config("a: [", "/etc/kubernetes/kubelet.conf"),
    "masked kubelet": ignition("99-x", systemd={"units": [{"name": "kubelet.service", "mask": True}]}),
    "thresholds": THRESHOLDS,
    "reservation": kubelet_config("memory", "worker", systemReserved={"memory": "2GB"}),
}
each_fatal = pytest.mark.parametrize("source", FATAL.values(), ids=FATAL)


@pytest.fixture(scope="module")
def cluster():
    return settled()


def found(cluster, rule="config_fatal"):
    diagnosis = diagnose(cluster, Options())
    assert not diagnosis.error
    return diagnosis.of(rule)


def ref_of(raw):
    return f"{raw['kind']}/{raw['metadata']['name']}"


def paused(cluster):
    return cluster.changed([edited(pool, paused=True) for pool in cluster.pools.values()])


def with_worker_down(before, result):
    old, new = before.pools["worker"].target, result.pools["worker"].target
    return result.changed([node("worker-0", "worker", old, new, "Working", ready=False, cordoned=True)])


@each_fatal
def test_a_fatal_target_is_bad_and_its_source_is_named(cluster, source):
    result = after(cluster, source)
    (finding,) = found(result)
    assert (str(finding.objects[0]), finding.severity) == (ref_of(source), "critical")
    assert ref_of(source) in finding.summary
    assert result.pools["worker"].target in finding.bad_configs
    assert {pool.target for pool in result.pools.values() if is_fatal(result, pool.target)} == set(finding.bad_configs)
    assert result.pools["master"].target not in finding.bad_configs
    assert fatal_files(result.body_of(result.pools["worker"].target))
    assert [item.severity for item in judge(paused(cluster), source).counted.findings if item.bad_configs] == [
        "critical"
    ]


@each_fatal
def test_a_fatal_source_that_is_not_rendered_yet_is_reported(cluster, source):
    (finding,) = found(cluster.changed([source]))
    assert (str(finding.objects[0]), finding.severity, finding.bad_configs) == (ref_of(source), "warning", ())


def test_a_source_that_a_later_one_overrides_is_harmless(cluster):
    assert not found(after(cluster, NO_LOCATION, file_config("# none\n", name="99-y")))


def test_a_shadowed_kubelet_config_is_still_rejected():
    cluster = settled("4.20.2", kubelet_config("gc", "worker", maxPods=300))
    cluster = rolled_out(after(cluster, kubelet_config("later", "worker", maxPods=400)))
    assert "custom_config_failed:gc:kubelet" in {item.id for item in judge(cluster, THRESHOLDS).counted.findings}


def test_a_pool_without_the_base_configs_is_the_culprit(cluster):
    selector = {"matchLabels": {f"{kinds.MCO_PREFIX}role": "infra"}}
    narrowed = edited(cluster.pools["infra"], machineConfigSelector=selector)
    result = after(cluster, with_file("50-x", role="infra"), narrowed)
    (finding,) = found(result)
    target = result.pools["infra"].target
    assert (str(finding.objects[0]), finding.bad_configs) == ("MachineConfigPool/infra", (target,))
    assert is_fatal(result, target)


@pytest.mark.parametrize("source", [NO_LOCATION, THRESHOLDS])
def test_a_node_that_went_down_is_linked_to_the_source_until_that_is_gone(cluster, source):
    result = with_worker_down(cluster, after(cluster, source))
    assert [item.caused_by for item in found(result, "node_down_in_update")] == [(f"config_fatal:{ref_of(source)}",)]
    assert not any("goes on" in item.advice for item in found(result, "pool_blocked"))
    reverted = after(result, remove=[found(result)[0].objects[0]])
    (down,) = found(reverted, "node_down_in_update")
    assert (down.caused_by, down.bad_configs, found(reverted)) == ((), (result.pools["worker"].target,), [])


def test_a_desired_config_stays_bad_after_its_source_is_gone(cluster):
    result = after(cluster, NO_LOCATION)
    old, bad = cluster.pools["worker"].target, result.pools["worker"].target
    draining = result.changed([node("worker-0", "worker", old, bad, "Working", cordoned=True)])
    assert [item.bad_configs for item in found(after(draining, remove=[found(result)[0].objects[0]]))] == [(bad,)]


@pytest.mark.parametrize("rendered", [True, False])
def test_no_command_unpauses_a_pool_with_a_fatal_config(cluster, rendered):
    result = after(paused(cluster), NO_LOCATION) if rendered else paused(cluster).changed([NO_LOCATION])
    advice = {item.key: item.advice for item in found(result, "pool_paused")}
    assert "oc patch" in advice["master"]
    assert "oc patch" not in advice["worker"] and "config_fatal:MachineConfig/99-x" in advice["worker"]


def test_no_advice_uncordons_a_node_for_a_fatal_config(cluster):
    cordoned = node("worker-0", "worker", cluster.pools["worker"].target, cordoned=True)
    (finding,) = found(after(cluster, THRESHOLDS).changed([cordoned]), "node_left_cordoned")
    assert "uncordon" not in finding.advice and "config_fatal:KubeletConfig/gc" in finding.advice


def test_an_entry_of_the_image_is_reported_once(cluster):
    result = after(cluster, edited(cluster.image, registrySources={"insecureRegistries": ["https://a.io"]}))
    (finding,) = found(result, "registry_entry_invalid")
    assert set(finding.bad_configs) == {pool.target for pool in result.pools.values()}
    assert not found(result)


def test_the_image_is_not_blamed_for_a_machine_config_with_the_same_entry(cluster):
    result = after(cluster, NO_LOCATION, edited(cluster.image, registrySources={"insecureRegistries": [""]}))
    assert [item.bad_configs for item in found(result, "registry_entry_invalid")] == [()]
    assert [item.key for item in found(result)] == ["MachineConfig/99-x"]


@pytest.mark.parametrize(
    ("name", "disproved"), [("thresholds", True), ("broken crio.conf.d", True), ("broken registries.conf", False)]
)
def test_nodes_that_run_a_config_disprove_only_what_they_booted_with(cluster, name, disproved):
    running = rolled_out(after(cluster, FATAL[name]))
    assert bool(found(running)) != disproved
    assert bool(found(after(running, with_file("50-motd")))) != disproved


@pytest.mark.parametrize(
    ("manifest", "names"),
    [
        (NO_LOCATION, ["machine_config_invalid:99-x:registries", "config_fatal:MachineConfig/99-x", "config_fatal"]),
        (THRESHOLDS, ["custom_config_failed:gc:kubelet", "custom_config_failed", "config_fatal:KubeletConfig/gc"]),
        (
            patch(kinds.PROXY, httpproxy="http://p:1"),
            ["machine_config_invalid:proxy-cluster:fields", "machine_config_invalid", "manifest_field_unknown"],
        ),
    ],
)
def test_both_ids_of_a_finding_work_in_mco_ignore(cluster, manifest, names):
    assert alarms(judge(cluster, manifest, ignore=("pool_paused",)))
    assert [name for name in names if alarms(judge(cluster, manifest, ignore=(name,)))] == []


def test_a_partial_fix_passes_and_a_new_fault_does_not(cluster):
    bad = ["$A", "$B", "$C", "$D"]
    faulty = rolled_out(after(cluster, edited(cluster.image, registrySources={"insecureRegistries": bad})))
    assert alarms(judge(faulty, registries(insecureRegistries=bad[:3]))) == set()
    assert alarms(judge(faulty, registries(insecureRegistries=[*bad[:3], "$E"]))) == {"registry_entry_invalid"}


def test_a_policy_that_is_not_json_is_rejected_and_makes_its_targets_bad(cluster):
    verdict = judge(cluster, file_config('{"default": [', "/etc/containers/policy.json"))
    assert [item.id for item in verdict.counted.findings] == ["machine_config_invalid:99-x:policy"]
    assert verdict.snapshot.pools["worker"].target in verdict.diagnosis.bad_configs


def test_a_file_that_cannot_be_read_is_listed_as_skipped(cluster):
    target = cluster.machine_configs[cluster.pools["worker"].target]
    redacted = {"storage": {"files": [{"path": DROP_IN, "contents": {"_REDACTED": "x"}}]}}
    result = cluster.changed([edited(target, config=redacted)])
    assert "config_fatal" not in dict(diagnose(cluster, Options()).skipped)
    assert DROP_IN in dict(diagnose(result, Options()).skipped)["config_fatal"]


def test_a_change_that_reboots_all_masters_at_once_is_rejected(cluster):
    all_at_once, motd = patch(kinds.POOL, "master", maxUnavailable=3), with_file("50-motd", role="master")
    assert alarms(judge(cluster, all_at_once, motd)) == {"control_plane_quorum_at_risk"}
    assert alarms(judge(cluster, motd)) == set()
    loose = cluster.changed([edited(cluster.pools["master"], maxUnavailable=3)])
    assert alarms(judge(loose, motd)) == {"control_plane_quorum_at_risk"}
    assert alarms(judge(loose, with_file("50-motd"))) == set()

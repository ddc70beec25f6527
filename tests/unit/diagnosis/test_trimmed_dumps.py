"""Dumps from which someone has cut what looked unimportant. The diagnosis should not depend on those parts."""

import json
from dataclasses import replace

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.objects import Ref
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.unit.builders import cluster_version, condition, machine_config, node, obj, pool
from tests.unit.diagnosis.clusters import (
    FATAL,
    NEW,
    OLD,
    alarms,
    cluster,
    degraded,
    not_found,
    operator,
    rolling,
    working,
)
from tests.unit.mco.render.clusters import kubelet_config, settled
from tests.unit.product import diagnose
from tests.unit.subjects.custom_configs.histories import MASTER_CONFIG, history, selector_moved

SERVER_FIELDS = ("uid", "creationTimestamp", "lastTransitionTime", "generation", "observedGeneration")
MAX_PODS = kubelet_config("max-pods", "worker", maxPods=300)
BOTH_LISTS = obj(kinds.IMAGE, "cluster", {"registrySources": {"allowedRegistries": ["a"], "blockedRegistries": ["b"]}})


def cut(value, *keys):
    if isinstance(value, dict):
        return {key: cut(item, *keys) for key, item in value.items() if key not in keys}
    return [cut(item, *keys) for item in value] if isinstance(value, list) else value


def objects(snapshot, *keys, only=None):
    """With these keys cut from every object, or from those of one kind."""
    raws = [item.raw for item in snapshot.objects.values()]
    return [cut(raw, *keys) if only is None or raw["kind"] == only.name else raw for raw in raws]


def without_configs(raws, prefix=""):
    return [raw for raw in raws if raw["kind"] != "MachineConfig" or not raw["metadata"]["name"].startswith(prefix)]


@pytest.fixture
def judge(tmp_path):
    """Saves the objects, a file for each kind, and diagnoses the folder."""

    def saved(raws):
        for kind in {raw["kind"] for raw in raws}:
            items = [raw for raw in raws if raw["kind"] == kind]
            (tmp_path / f"{kind}.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        return diagnose(read_dump(tmp_path), Options())

    return saved


@pytest.mark.parametrize("kind", [kinds.MACHINE_CONFIG, kinds.KUBELET_CONFIG, None])
def test_an_owner_without_its_uid_makes_no_orphan(judge, kind):
    assert judge(objects(history("4.6.40", MAX_PODS), "uid", only=kind)).status == "healthy"


def test_old_names_are_matched_without_the_pools_uid(judge):
    name = "99-worker-8f3a1c2e-1111-4222-8333-444455556666-kubelet"
    owner = {**MAX_PODS, "status": {"conditions": [condition("Success")]}}
    state = cluster(owner, machine_config(name, "worker", built_by="a", owner=owner), version="4.3.13")
    assert judge(objects(state, "uid")).of("generated_config_orphaned", "generated_config_missing") == []


@pytest.mark.parametrize(
    "trim",
    [
        lambda state: cut(objects(state, "status", only=kinds.KUBELET_CONFIG), *SERVER_FIELDS),
        lambda state: without_configs(objects(state), "rendered-"),
    ],
)
def test_an_orphan_is_found_all_the_same(judge, trim):
    found = alarms(judge(trim(selector_moved("4.6.40"))))
    assert found == [f"generated_config_orphaned:{MASTER_CONFIG}", "finalizer_stale:KubeletConfig/burst"]


def test_an_undated_selector_that_matches_nothing_gets_no_grace(judge):
    state = cluster(kubelet_config("typo", "wroker", maxPods=9))
    assert alarms(judge(objects(state, *SERVER_FIELDS))) == ["custom_config_failed:KubeletConfig/typo"]


def test_rendered_configs_alone_prove_no_generated_one_missing(judge):
    owner = {**MAX_PODS, "status": {"conditions": [condition("Success")]}}
    assert judge(objects(cluster(owner, without=["00-master", "00-worker"]))).status == "healthy"


def test_pools_without_status_are_not_taken_for_an_installation(judge):
    state = cluster(node("w0", "worker", "rendered-gone", state="Degraded", reason=not_found("rendered-gone")))
    assert "rendered_config_missing:rendered-gone" in alarms(judge(objects(state, "status", only=kinds.POOL)))


def test_a_pool_that_names_its_config_only_in_its_status_is_not_updating(judge):
    worker = pool("worker", OLD)
    assert judge(objects(cluster({**worker, "spec": cut(worker["spec"], "configuration")}))).status == "healthy"


def test_a_degraded_node_that_the_dump_lacks_is_told_by_its_pool(judge):
    worker = pool("worker", OLD, conditions=[condition("NodeDegraded", message='Node w9 is reporting: "no"')])
    assert alarms(judge(objects(cluster(worker)))) == ["operator_degraded:worker/NodeDegraded"]
    assert judge(objects(cluster(worker, degraded("no", "w9")))).of("operator_degraded") == []


@pytest.mark.parametrize(("worker", "status"), [(pool("worker", OLD), "stuck"), (rolling(), "progressing")])
def test_with_no_clock_only_a_revert_tells_a_dead_node_from_a_reboot(judge, worker, status):
    assert judge(objects(cluster(worker, working(ready=False)), *SERVER_FIELDS)).status == status


@pytest.mark.parametrize("trim", [lambda raws: raws, without_configs])
def test_an_empty_entry_is_critical_without_the_files_contents(judge, trim):
    sanitised = machine_config(NEW, files=FATAL)
    sanitised["spec"]["config"]["storage"]["files"][0]["contents"] = {"_REDACTED": "redacted", "length": 9}
    image = obj(kinds.IMAGE, "cluster", {"registrySources": {"insecureRegistries": [""]}})
    state = cluster(rolling(age=60), working(ready=False, age=30), sanitised, image, cluster_version("4.6.40"))
    diagnosis = judge(trim(objects(state)))
    assert [(item.severity, item.bad_configs) for item in diagnosis.of("registry_entry_invalid")] == [
        ("critical", (NEW,))
    ]
    assert diagnosis.of("node_down_in_update")[0].caused_by == ("registry_entry_invalid:cluster",)


def test_the_daemon_set_tells_of_pods_that_the_dump_lacks(judge):
    status = {"desiredNumberScheduled": 6, "currentNumberScheduled": 6, "numberReady": 5, "numberUnavailable": 1}
    daemons = obj(kinds.DAEMON_SET, "machine-config-daemon", {}, status, namespace=kinds.MCO_NAMESPACE)
    waiting = operator("error during waitForDaemonsetRollout")
    assert alarms(judge(objects(cluster(daemons)))) == []
    assert alarms(judge(objects(cluster(daemons, waiting)))) == ["daemon_not_ready:machine-config-daemon"]


@pytest.mark.parametrize(
    ("others", "found"),
    [
        ([], ["operator_degraded:worker/Degraded"]),
        ([condition("RenderDegraded", "False", age=900)], ["operator_degraded:worker/Degraded"]),
        ([condition("RenderDegraded", "False", age=3)], []),
    ],
)
def test_a_pool_that_is_degraded_for_no_known_reason(judge, others, found):
    worker = pool("worker", OLD, conditions=[condition("Degraded", age=900), *others])
    assert alarms(judge(objects(cluster(worker, node("w0", "worker", OLD, age=0))))) == found


def test_an_unexpanded_variable_in_the_annotations_is_one_fault(judge):
    state = cluster(node("w0", "worker", "$CORRECT_RENDER", state="Degraded", reason=not_found("$CORRECT_RENDER")))
    causes = [item.id for item in judge(objects(state)).findings if not item.caused_by]
    assert causes == ["rendered_config_missing:$CORRECT_RENDER"]


MISMATCH = "controller version mismatch for 99-master-generated-registries expected b has a"
IGNORING = "Ignoring MC 99-worker-generated-registries generated by older version a (my version: b)"


@pytest.mark.parametrize(
    "reporter",
    [operator(MISMATCH), pool("worker", OLD, conditions=[condition("RenderDegraded", message=IGNORING, age=5)])],
)
def test_a_complaint_about_an_unseen_registries_config_leads_to_the_image(judge, reporter):
    diagnosis = judge(without_configs(objects(cluster(BOTH_LISTS, reporter))))
    assert [(item.rule, item.severity) for item in diagnosis.findings] == [("registry_sources_conflict", "critical")]


@pytest.mark.parametrize("live", [False, True])
def test_an_orphan_in_a_dump_without_any_owner_comes_with_its_doubt(live):
    owner = kubelet_config("pods", "worker", maxPods=300)
    cluster = settled("4.20.2", owner)
    cluster = replace(cluster.changed(remove=[Ref(owner["kind"], "pods")]), live=live)
    (finding,) = diagnose(cluster, Options()).of("generated_config_orphaned")
    assert any("oc get kubeletconfigs" in line for line in finding.evidence) != live

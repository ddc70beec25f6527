"""preflight, pool_wait, config_diff_info and prune_rendered_configs against the lab."""

import json

import pytest

from plugins.module_utils._engine import watcher
from plugins.module_utils._kube.api import ApiError
from plugins.module_utils._mco.render.manifests import LAST_APPLIED
from plugins.module_utils._operations.config_diff import CONFIG_DIFF_INFO
from plugins.module_utils._operations.pool_wait import POOL_WAIT
from plugins.module_utils._operations.preflight import PREFLIGHT
from plugins.module_utils._operations.pruning import PRUNE_RENDERED_CONFIGS
from plugins.module_utils._subjects.pruning import performers as pruning
from tests.integration.calls import call, params_for
from unstick_mco_lab.manifests import kubelet_config, machine_config, runtime_config
from unstick_mco_lab.objects import new

NODES = {"master": 3, "worker": 2, "infra": 1}
PATIENT = {"timeout": 600, "settle_timeout": 400}
MOTD = machine_config("50-motd", "worker", {"/etc/motd": "hello"})
IMAGE = new("Image", "cluster", spec={"registrySources": {"insecureRegistries": ["registry.example.net"]}})
CHANGES = [
    MOTD,
    kubelet_config("pods", "worker", {"maxPods": 300}),
    kubelet_config("pods", "worker", {"maxPods": 400}),
    runtime_config("pids", "master", {"pidsLimit": 2048}),
    IMAGE,
    new("Proxy", "cluster", spec={"httpProxy": "http://user:proxy-password@proxy.example.com:3128"}),
]


def apply(lab, item):
    kind, name = item["kind"], item["metadata"]["name"]
    return lab.api.patch(kind, name, {"spec": item["spec"]}) if lab.api.get(kind, name) else lab.api.create(item)


def wait_while_the_controller_sleeps(lab, **options):
    """The controller is let go only once the wait has said what it is waiting for."""

    def show(line):
        print(line)
        lab.controller.frozen = False

    try:
        return POOL_WAIT(params_for(POOL_WAIT, kubeconfig=str(lab.kubeconfig), **PATIENT, **options), show=show)
    finally:
        lab.controller.frozen = False


@pytest.mark.parametrize("flavour", [pytest.param("4.6", marks=pytest.mark.thorough), "4.20"])
@pytest.mark.parametrize(
    "changes", [CHANGES[2:5:2], pytest.param(CHANGES, marks=pytest.mark.thorough)], ids=["some", "all"]
)
def test_what_preflight_predicts_has_happened_when_the_wait_ends(lab, flavour, changes):
    lab.load("healthy", flavour, NODES)
    for number, change in enumerate(changes):
        lab.mark()
        verdict = call(PREFLIGHT, lab, manifests=[change])
        assert not verdict.get("failed"), verdict["msg"]
        lab.controller.frozen = True
        apply(lab, change)
        waited = wait_while_the_controller_sleeps(lab, **({"manifests": [change]} if number % 2 else {}))
        assert not waited.get("failed"), waited["msg"]
        at_the_end = lab.machines.updates()
        lab.settle()
        assert not lab.problems() and lab.machines.updates() == at_the_end
        predicted = {name: item["action"] for item in verdict["impact"] for name in item["node_names"]}
        assert {name for name, times in at_the_end.items() if times} == set(predicted)
        assert {name for name, times in lab.reboots().items() if times} == {
            name for name, action in predicted.items() if action == "reboot"
        }
        assert lab.writes() == [] and "proxy-password" not in json.dumps([verdict, waited])


def test_preflight_follows_what_oc_apply_recorded_and_agrees_with_a_dump(lab, tmp_path):
    lab.load("healthy", "4.20", NODES)
    applied = new("Image", "cluster", spec={"registrySources": {"blockedRegistries": ["docker.io"]}})
    allow = new("Image", "cluster", spec={"registrySources": {"allowedRegistries": ["docker.io"]}})
    apply(lab, applied)
    lab.settle()

    def new_rules(**source):
        findings = call(PREFLIGHT, lab, manifests=allow, **source)["report"]["findings"]
        return {finding["rule"] for finding in findings if finding["new"]}

    assert "registry_sources_conflict" in new_rules() & new_rules(source=str(lab.dump(tmp_path / "patched")))
    lab.api.patch("Image", "cluster", {"metadata": {"annotations": {LAST_APPLIED: json.dumps(applied)}}})
    assert new_rules() == new_rules(source=str(lab.dump(tmp_path / "applied"))) == {"registry_policy_blocks_release"}


def test_readiness_to_upgrade_includes_drift_only_with_host_access(lab):
    lab.load("healthy", "4.6", NODES)
    lab.machines["worker-0"].disk.write("/etc/containers/policy.json", "{}")
    assert not call(PREFLIGHT, lab).get("failed")
    result = call(PREFLIGHT, lab, check_drift=True, kubeconfig=str(lab.kubeconfig))
    assert [finding["rule"] for finding in result["report"]["findings"]] == ["node_config_drift"] and result["failed"]


def test_a_wait_ends_early_where_the_change_cannot_finish(lab):
    lab.load("healthy", "4.20", NODES)
    assert [pool["name"] for pool in call(POOL_WAIT, lab, timeout=0)["pools"]] == ["infra", "master", "worker"]
    assert "50-typo does not exist" in call(POOL_WAIT, lab, objects=["50-typo"], settle_timeout=0)["msg"]
    assert "there is no pool wroker" in call(POOL_WAIT, lab, pools=["wroker"])["msg"]

    for change, rule in (
        (machine_config("50-bad", "worker", kernelType="bogus"), "machine_config_invalid"),
        (kubelet_config("bad", "worker", {"clusterDomain": "x"}), "custom_config_failed"),
    ):
        apply(lab, change)
        result = call(POOL_WAIT, lab, stuck_grace=0, **PATIENT)
        assert result["failed"] and "cannot finish" in result["msg"]
        assert rule in {finding["rule"] for finding in result["report"]["findings"]}
        assert not call(POOL_WAIT, lab, pools=["master"], **PATIENT).get("failed")
        lab.api.delete(change["kind"], change["metadata"]["name"])
        result = call(POOL_WAIT, lab, deletions=[change], stuck_grace=120, **PATIENT)
        assert not result.get("failed"), result["msg"]


def test_a_paused_pool_is_rendered_and_explained_but_not_waited_for(lab, monkeypatch):
    lab.load("healthy", "4.20", NODES)
    for name in ("worker", "infra"):
        lab.api.patch("MachineConfigPool", name, {"spec": {"paused": True}})
    apply(lab, MOTD)
    read, outage = watcher.read_whole_cluster, [ApiError("connection refused"), ApiError("restarting", 503)]

    def read_after_an_outage(*arguments):
        if outage:
            raise outage.pop()
        return read(*arguments)

    monkeypatch.setattr(watcher, "read_whole_cluster", read_after_an_outage)
    rendered = call(POOL_WAIT, lab, objects=["50-motd"], wait_until="rendered", **PATIENT)
    assert [pool["name"] for pool in rendered["pools"]] == ["infra", "worker"] and not rendered.get("failed")
    assert "pool worker is paused" in call(POOL_WAIT, lab, objects=["50-motd"], stuck_grace=0)["msg"]

    (diff,) = call(CONFIG_DIFF_INFO, lab, pools=["worker"])["diffs"]
    assert (diff["action"], diff["sources_added"]) == ("reboot", ["50-motd"])
    assert [(change["name"], change["sources"]) for change in diff["changes"]] == [("/etc/motd", ["50-motd"])]
    assert "has yet to update" in call(PRUNE_RENDERED_CONFIGS, lab, prune_keep=0)["msg"]
    assert lab.writes() == []


def rendered_names(lab):
    names = (item["metadata"]["name"] for item in lab.api.list_metadata("MachineConfig"))
    return {name for name in names if name.startswith("rendered-")}


def test_pruning_spares_what_is_named_even_at_the_last_moment(lab, monkeypatch):
    lab.load("healthy", "4.20", {"master": 1, "worker": 1})
    for text in ("one", "two", "three"):
        apply(lab, machine_config("50-motd", "worker", {"/etc/motd": text}))
        assert not call(POOL_WAIT, lab, **PATIENT).get("failed")
    lab.settle()
    before, in_use = rendered_names(lab), {lab.target(pool)["metadata"]["name"] for pool in ("master", "worker")}
    preview = call(PRUNE_RENDERED_CONFIGS, lab, check_mode=True, diff=True, prune_keep=0)
    assert set(preview["pruned"]) == before - in_use and len(preview["diff"]) >= 3
    reader = str(lab.tier_kubeconfigs["diagnose"])
    assert "may not" in call(PRUNE_RENDERED_CONFIGS, lab, prune_keep=0, kubeconfig=reader)["msg"]
    assert "mco_cluster_id" in call(PRUNE_RENDERED_CONFIGS, lab, cluster_id="another")["msg"]
    assert [write for write in lab.writes() if "selfsubject" not in str(write)] == []

    late, read = preview["pruned"][-1], pruning.read_pools_and_nodes

    def read_once_a_node_names_it(api):
        lab.api.patch("Node", "worker-0", {"metadata": {"annotations": {"example.com/needs": late}}})
        return read(api)

    monkeypatch.setattr(pruning, "read_pools_and_nodes", read_once_a_node_names_it)
    result = call(PRUNE_RENDERED_CONFIGS, lab, prune_keep=0)
    assert result["changed"] and rendered_names(lab) == {*in_use, late} == before - set(result["pruned"])
    assert not call(PRUNE_RENDERED_CONFIGS, lab, prune_keep=0)["changed"]
    assert not lab.problems()

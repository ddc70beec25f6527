"""Config repairs on a bare cluster, and with faults that come together. Each case checks itself."""

import contextlib
from typing import NamedTuple
from unittest import mock

from plugins.module_utils._kube.api import Api
from plugins.module_utils._operations.custom_configs import FIX_GENERATED_CONFIGS, MERGE_KUBELET_CONFIGS
from plugins.module_utils._operations.diagnosis import HEALTH_CHECK
from plugins.module_utils._operations.repairing import REMEDIATE
from tests.integration.calls import call
from tests.integration.config_cases import BURST, KEEP_ALLOWED, NODES, in_force, orphan_beside_an_owner, owners, paused
from tests.lab import scenarios
from tests.lab.controller.ignition import files_of
from tests.lab.manifests import kubelet_config
from tests.lab.objects import dig, name_of, new
from tests.lab.scenarios import LOG_ROTATION, NEW, OLD, Scenario, reserving

WORKLOADS = ("Pod", "DaemonSet", "Deployment", "ClusterOperator", "Etcd")
MIRROR = "mirror.example.com"


class Case(NamedTuple):
    scenario: object
    operation: object
    # Per pool, the settings that must be in force afterwards.
    settings: dict
    options: dict = {}  # noqa: RUF012
    flavours: tuple = OLD + NEW
    bare: bool = False
    # Per path, words that the workers' file must hold afterwards.
    files: dict = {}  # noqa: RUF012


@contextlib.contextmanager
def bare_cluster(lab):
    """The product sees no MCO workload, no operator's status and no kubelet's, and no drain restarts the controller."""
    items = Api.items

    def visible(api, kind, *arguments, **selectors):
        found = [] if kind.name in WORKLOADS else items(api, kind, *arguments, **selectors)
        for item in found:
            dig(item, "status", default={}).pop("nodeInfo", None)
        return found

    with mock.patch.object(Api, "items", visible), mock.patch.object(lab.operator, "_restart_controller"):
        yield


def create(lab, *configs):
    """In order, but without a render in between."""
    for config in configs:
        name = name_of(lab.api.create(config))
        lab.wait_for(lambda name=name: dig(lab.api.get("KubeletConfig", name), "status", "conditions"))


def eleven_configs(lab):
    create(lab, *(kubelet_config(f"max-pods-{index}", "worker", {"maxPods": 200 + index}) for index in range(10)))
    lab.wait_for(lambda: in_force(lab, "worker")["maxPods"] == 209)
    create(lab, kubelet_config("eleventh", "worker", LOG_ROTATION))


def own_files_and_a_custom_pool(lab):
    create(
        lab,
        kubelet_config("sizing", "worker", {"maxPods": 300}, autoSizingReserved=True),
        kubelet_config("verbose", "worker", LOG_ROTATION, logLevel=4),
        kubelet_config("tls", "worker", {"podPidsLimit": 2048}, tlsSecurityProfile={"type": "Old", "old": {}}),
        kubelet_config("infra-pods", "infra", {"maxPods": 100}),
        kubelet_config("infra-burst", "infra", BURST),
    )


def pause_infra(lab):
    lab.api.patch("MachineConfigPool", "infra", {"spec": {"paused": True}})


def disagreeing_configs(lab):
    scenarios.create(lab, kubelet_config("first", "worker", {"maxPods": 300, **LOG_ROTATION}))


def unrendered_disagreement(lab):
    create(lab, kubelet_config("second", "worker", {"maxPods": 400, **reserving("13Gi")}))


def upgraded_orphan(lab):
    scenarios.orphan_without_owner(lab)
    lab.settle()
    lab.upgrade()


def orphan_of_many_settings(lab):
    settings = {
        **reserving("2Gi"),
        "evictionHard": {"memory.available": "500Mi", "nodefs.available": "10%"},
        "evictionPressureTransitionPeriod": "90s",
        "allowedUnsafeSysctls": ["net.core.somaxconn"],
        "cpuCFSQuota": False,
        "podsPerCore": 10,
    }
    beside = {"logLevel": 4, "tlsSecurityProfile": {"type": "Old", "old": {}}} if lab.release.is_new else {}
    create(lab, kubelet_config("many", "worker", settings, **beside))
    lab.wait_for(lambda: in_force(lab, "worker").get("podsPerCore"))
    lab.api.patch("KubeletConfig", "many", {"metadata": {"finalizers": None}})
    lab.api.delete("KubeletConfig", "many", propagationPolicy="Orphan")


def mirrors_and_rivals(lab):
    mirrors = [
        {"source": "docker.io/library", "mirrors": [f"{MIRROR}/library"]},
        {"source": "blocked.example.com", "mirrors": [f"{MIRROR}/blocked"]},
    ]
    lab.api.create(new("ImageContentSourcePolicy", "mirrors", spec={"repositoryDigestMirrors": mirrors}))
    sources = {"insecureRegistries": ["$PRIVATE_REGISTRY", MIRROR], "blockedRegistries": ["blocked.example.com"]}
    if lab.release.is_new:
        tags = {"source": "tags.example.com", "mirrors": [f"{MIRROR}/tags"], "mirrorSourcePolicy": "NeverContactSource"}
        lab.api.create(new("ImageTagMirrorSet", "tags", spec={"imageTagMirrors": [tags]}))
        sources["containerRuntimeSearchRegistries"] = ["search.example.com"]
    scenarios.set_registry_sources(lab, sources)
    scenarios.later_kubelet_config(lab)
    scenarios.one_kubelet_config(lab)


ROTATED_300 = {**LOG_ROTATION, "maxPods": 300}
CASES = {
    "bare_incident_a": Case(
        "incident_a", REMEDIATE, {"master": {**BURST, "policy": "reject"}, "worker": BURST}, KEEP_ALLOWED, bare=True
    ),
    "bare_incident_c": Case(
        "incident_c",
        REMEDIATE,
        {"master": {**LOG_ROTATION, "memory": "5.5Gi"}, "worker": {**LOG_ROTATION, "memory": "13Gi"}},
        bare=True,
    ),
    "bare_missing": Case("generated_config_deleted", REMEDIATE, {"worker": {"maxPods": 300}}, bare=True),
    "eleven_configs": Case(
        Scenario(eleven_configs), REMEDIATE, {"worker": {**LOG_ROTATION, "maxPods": 209}}, flavours=NEW
    ),
    "adopt_beside_owner": Case(Scenario(orphan_beside_an_owner), REMEDIATE, {"worker": ROTATED_300}),
    "delete_beside_owner": Case(
        Scenario(orphan_beside_an_owner),
        FIX_GENERATED_CONFIGS,
        {"worker": {**LOG_ROTATION, "maxPods": 250}},
        {"orphans": "delete"},
    ),
    "own_files_and_a_custom_pool": Case(
        Scenario(own_files_and_a_custom_pool),
        MERGE_KUBELET_CONFIGS,
        {
            "worker": {**ROTATED_300, "tlsMinVersion": "VersionTLS10", "NODE_SIZING_ENABLED": "true"},
            "infra": {**BURST, "maxPods": 100},
        },
        flavours=NEW,
        files={"/etc/systemd/system/kubelet.service.d/20-logging.conf": ["KUBELET_LOG_LEVEL=4"]},
    ),
    "paused_by_another": Case(
        Scenario(scenarios.three_kubelet_configs, pause_infra),
        MERGE_KUBELET_CONFIGS,
        {"worker": {**ROTATED_300, "memory": "13Gi"}},
    ),
    "upgraded_orphan": Case(Scenario(upgraded_orphan), REMEDIATE, {"worker": {"maxPods": 300}}),
    "orphan_of_many_settings": Case(
        Scenario(orphan_of_many_settings),
        REMEDIATE,
        {"worker": {"memory": "2Gi", "cpuCFSQuota": False, "evictionPressureTransitionPeriod": "1m30s"}},
    ),
    "unrendered_disagreement": Case(
        Scenario(disagreeing_configs, unrendered_disagreement),
        REMEDIATE,
        {"worker": {**ROTATED_300, "memory": "13Gi"}},
        flavours=OLD,
    ),
    "unrendered_owner": Case("unrendered_kubelet_config", REMEDIATE, {"worker": ROTATED_300}, flavours=OLD),
    "mirrors_and_rivals": Case(
        Scenario(mirrors_and_rivals),
        REMEDIATE,
        {"worker": ROTATED_300},
        files={"/etc/containers/registries.conf": [f"{MIRROR}/library", f"{MIRROR}/blocked", "blocked = true"]},
    ),
}


def run_case(lab, name, flavour):
    lab.load(CASES[name].scenario, flavour, NODES)
    return repair(lab, name)


def repair(lab, name):
    """With no more consent than health_check asks for. Returns the reboots predicted and the node updates seen."""
    case, paused_by_others = CASES[name], paused(lab)
    with bare_cluster(lab) if case.bare else contextlib.nullcontext():
        plan = call(HEALTH_CHECK, lab, fail_on="never", **case.options)["report"]["plan"]
        options = {"max_reboots": plan["reboots"], "allow_control_plane": True, **case.options}
        options.update(timeout=300, settle_timeout=200)
        if case.operation is REMEDIATE:
            options["approved_plan"] = plan["digest"]
        result = call(case.operation, lab, **options)
        assert (result["changed"], result.get("msg")) == (True, None), (result.get("msg"), plan)
        lab.settle()
        seen = {node: count for node, count in lab.machines.updates().items() if count}
        assert seen == {node: 1 for item in plan["repairs"] for node in item["reboots"]}, (seen, plan)
        lab.mark()
        again = call(case.operation, lab, **options)
        assert (again["changed"], lab.writes()) == (False, [])

    assert paused(lab) == paused_by_others
    assert not [node for node in lab.problems() if node.rpartition("-")[0] not in paused_by_others]
    for report in (result["report"], again["report"]):
        rules = {finding["rule"] for finding in report["findings"] if finding["severity"] != "info"}
        assert rules <= ({"pool_paused"} if paused_by_others else set()), report["findings"]
        assert paused_by_others or report["status"] == "healthy"
    for pool, settings in case.settings.items():
        found = in_force(lab, pool)
        assert found.items() >= settings.items(), ({key: found.get(key) for key in settings}, owners(lab))
    for path, words in case.files.items():
        assert all(word in files_of(lab.target("worker"))[path] for word in words)
    return plan["reboots"], sum(seen.values())

"""Faults in the objects that configs are generated from, beyond the lab's named scenarios."""

import contextlib
from unittest import mock

from plugins.module_utils._kube.api import Api
from tests.integration.config_cases import BURST, in_force
from tests.integration.suite import acts, facts
from unstick_mco_lab import reactions, scenarios
from unstick_mco_lab.controller.ignition import files_of
from unstick_mco_lab.manifests import kubelet_config
from unstick_mco_lab.nodes.disk import REGISTRIES
from unstick_mco_lab.objects import GENERATED_BY, dig, is_true, name_of, new
from unstick_mco_lab.scenarios import LOG_ROTATION, create, reserving

WORKLOADS = ("Pod", "DaemonSet", "Deployment", "ClusterOperator", "Etcd")
MIRROR = "mirror.example.com"
WORKERS_KUBELET = "99-worker-generated-kubelet"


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


def rendered_with(path, *words):
    def check(lab):
        text = files_of(lab.target("worker"))[path]
        assert all(word in text for word in words), text

    return check


def await_only_stale(lab, names):
    acts.until(lab, f"only {names} to be stale", lambda: set().union(*reactions.stale_sources(lab).values()) == names)


def incident_a(lab):
    scenarios.incident_a(lab)
    orphan = set() if facts.UPGRADE_SWEEPS_ORPHANS.holds(lab) else {"99-master-generated-kubelet"}
    await_only_stale(lab, {"99-master-generated-registries", "99-worker-generated-registries", *orphan})


def unexpanded_registry_entry(lab):
    scenarios.unexpanded_registry_entry(lab)
    acts.await_text(lab, REGISTRIES, "$PRIVATE_REGISTRY")


def mirrors_and_rivals(lab):
    mirrors = [
        {"source": "docker.io/library", "mirrors": [f"{MIRROR}/library"]},
        {"source": "blocked.example.com", "mirrors": [f"{MIRROR}/blocked"]},
    ]
    lab.api.create(new("ImageContentSourcePolicy", "mirrors", spec={"repositoryDigestMirrors": mirrors}))
    sources = {"insecureRegistries": ["$PRIVATE_REGISTRY", MIRROR], "blockedRegistries": ["blocked.example.com"]}
    if facts.TAG_MIRRORS.holds(lab):
        tags = {"source": "tags.example.com", "mirrors": [f"{MIRROR}/tags"], "mirrorSourcePolicy": "NeverContactSource"}
        lab.api.create(new("ImageTagMirrorSet", "tags", spec={"imageTagMirrors": [tags]}))
        sources["containerRuntimeSearchRegistries"] = ["search.example.com"]
    scenarios.set_registry_sources(lab, sources)
    scenarios.later_kubelet_config(lab)
    scenarios.one_kubelet_config(lab)
    acts.await_text(lab, REGISTRIES, "$PRIVATE_REGISTRY")


def config_of_another_controller(lab):
    # A sync that is still on its way would write the config again, and only quiet shows that there is none.
    lab.settle()
    stale = {"metadata": {"annotations": {GENERATED_BY: "0" * 40}}}
    lab.api.patch("MachineConfig", "99-master-generated-registries", stale)
    # From 4.22 a change of a config's annotations alone does not wake the renderer.
    lab.api.patch("MachineConfigPool", "master", {"metadata": {"annotations": {"example.com/touched": "true"}}})
    if facts.STALE_SOURCE_STOPS_RENDERING.holds(lab):
        acts.until(lab, "the refusal", lambda: is_true(lab.cache.get("MachineConfigPool", "master"), "RenderDegraded"))
    acts.until(
        lab, "the finding", lambda: acts.findings(acts.diagnose(lab, **acts.IMPATIENT), "generated_config_stale")
    )


def missing_config_and_rival_runtime_configs(lab):
    scenarios.two_runtime_configs(lab)
    scenarios.generated_config_deleted(lab)


def await_orphan(lab, owner):
    acts.until(lab, f"{owner} to go", lambda: not lab.api.get("KubeletConfig", owner))


def orphan(lab):
    scenarios.orphan_without_owner(lab)
    await_orphan(lab, "max-pods")


def orphan_beside_an_owner(lab):
    scenarios.later_kubelet_config(lab)
    orphan(lab)


def orphan_with_old_name(lab):
    orphan(lab)
    config, pool = lab.api.get("MachineConfig", WORKERS_KUBELET), lab.api.get("MachineConfigPool", "worker")
    metadata = {field: config["metadata"][field] for field in ("labels", "annotations")}
    lab.api.create({**config, "metadata": {**metadata, "name": f"99-worker-{pool['metadata']['uid']}-kubelet"}})
    lab.api.delete("MachineConfig", name_of(config))


def upgraded_orphan(lab):
    orphan(lab)
    reactions.await_rendering(lab)
    lab.upgrade()
    await_only_stale(lab, {WORKERS_KUBELET})


def orphan_of_many_settings(lab):
    settings = {
        **reserving("2Gi"),
        "evictionHard": {"memory.available": "500Mi", "nodefs.available": "10%"},
        "evictionPressureTransitionPeriod": "90s",
        "allowedUnsafeSysctls": ["net.core.somaxconn"],
        "cpuCFSQuota": False,
        "podsPerCore": 10,
    }
    beside = {"logLevel": 4, "tlsSecurityProfile": {"type": "Old", "old": {}}} if facts.NODE_SIZING.holds(lab) else {}
    create(lab, kubelet_config("many", "worker", settings, **beside))
    lab.api.patch("KubeletConfig", "many", {"metadata": {"finalizers": None}})
    lab.api.delete("KubeletConfig", "many", propagationPolicy="Orphan")
    await_orphan(lab, "many")


def eleven_configs(lab):
    scenarios.ten_kubelet_configs(lab)
    reactions.await_rendering(lab)
    assert in_force(lab, "worker")["maxPods"] == 209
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


def first_of_two_owners(lab):
    create(lab, kubelet_config("first", "worker", {"maxPods": 300, **LOG_ROTATION}))


def unrendered(settings):
    def disturb(lab):
        # Any event of the pool would have it rendered, and only quiet shows that none is on its way.
        lab.settle()
        create(lab, kubelet_config("second", "worker", settings))

    return disturb


def rivals_on_the_masters(lab):
    settings = {"pods": {"maxPods": 300}, "logs": scenarios.LOG_ROTATION}
    scenarios.create(lab, *(kubelet_config(name, "master", stated) for name, stated in settings.items()))

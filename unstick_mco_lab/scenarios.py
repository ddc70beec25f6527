"""Named clusters. Each is broken the way it happened, by acting on the cluster and letting the controller react."""

from __future__ import annotations

from typing import Callable, NamedTuple

from . import crds, reactions
from .cluster import DEFAULT_NODES
from .kinds import MCO_NAMESPACE
from .manifests import kubelet_config, machine_config, runtime_config
from .nodes import faults
from .objects import new
from .operators import DAEMON, running
from .release import FLAVOURS

HOUR = 3600
BOTH_LISTS = {"allowedRegistries": ["quay.io"], "blockedRegistries": ["docker.io"]}
LOG_ROTATION = {"containerLogMaxSize": "100Mi", "containerLogMaxFiles": 7}
BOGUS_PROXY = "http://user:proxy-password-that-must-not-leak@proxy-fake:1111"


def nothing(lab):
    pass


class Scenario(NamedTuple):
    configure: Callable = nothing  # before the nodes join
    disturb: Callable = nothing  # after that
    flavours: tuple = tuple(FLAVOURS)
    nodes: dict = DEFAULT_NODES
    version: str | None = None
    age: int = HOUR


def create(lab, *objects):
    """One at a time, since the order decides who wins. A real controller takes too long to fall quiet after each."""
    for obj in objects:
        lab.api.create(obj)
        if lab.upstream and obj["kind"] in ("KubeletConfig", "ContainerRuntimeConfig"):
            reactions.await_verdict(lab, obj)
        else:
            lab.settle()


def label_pool(lab, pool, labels):
    """The real 4.6 waits a minute if it sees a KubeletConfig before the labels that it selects."""
    lab.api.patch("MachineConfigPool", pool, {"metadata": {"labels": labels}})
    lab.wait_for(lambda: lab.cache.caught_up(("MachineConfigPool",)))


def set_registry_sources(lab, sources):
    """As written before the API had its rule against both lists."""
    crds.refuse_both_registry_lists(lab.api, False)
    lab.api.patch("Image", "cluster", {"spec": {"registrySources": sources}})
    crds.refuse_both_registry_lists(lab.api, lab.release.number >= (4, 19))


def reserving(memory):
    return {"systemReserved": {"cpu": "500m", "memory": memory}}


def both_registry_lists(lab):
    set_registry_sources(lab, BOTH_LISTS)


def selector_overwritten(lab):
    for pool in ("master", "worker"):
        label_pool(lab, pool, {"custom-type": pool})
    create(
        lab, kubelet_config("master-burst-qps", {"custom-type": "master"}, {"kubeAPIBurst": 7000, "kubeAPIQPS": 4000})
    )
    reactions.await_generated(lab, "master", "master-burst-qps")
    selector = {"machineConfigPoolSelector": {"matchLabels": {"custom-type": "worker"}}}
    lab.api.patch("KubeletConfig", "master-burst-qps", {"spec": selector})
    reactions.await_generated(lab, "worker", "master-burst-qps")


def incident_a(lab):
    both_registry_lists(lab)
    selector_overwritten(lab)
    reactions.await_rendering(lab)
    lab.upgrade()


def incident_b(lab):
    stale_daemon_proxy(lab)
    lab.settle()
    faults.incident_b(lab)


def stale_daemon_proxy(lab):
    """The old operator leaves the variables of a removed proxy. The new one does so only while it is stalled."""
    variables = [{"name": name, "value": BOGUS_PROXY} for name in ("HTTP_PROXY", "HTTPS_PROXY")]
    with lab.lock:
        lab.operator.stalled = lab.release.is_new
        daemon_set = lab.api.get("DaemonSet", DAEMON, MCO_NAMESPACE)
        daemon_set["spec"]["template"]["spec"]["containers"][0]["env"] += variables
        lab.api.update(daemon_set)


def incident_c(lab):
    for pool in ("master", "worker"):
        label_pool(lab, pool, {"log-policy": "rotate", "reservation": pool})
    create(
        lab,
        kubelet_config("logrotation", {"log-policy": "rotate"}, LOG_ROTATION),
        kubelet_config("set-allocatable", {"reservation": "worker"}, reserving("13Gi")),
        kubelet_config("set-allocatable-master", {"reservation": "master"}, reserving("5.5Gi")),
    )


def empty_registry_entry(lab):
    set_registry_sources(lab, {"insecureRegistries": [""]})


def unexpanded_registry_entry(lab):
    set_registry_sources(lab, {"insecureRegistries": ["$PRIVATE_REGISTRY", "registry.example.com"]})


def one_kubelet_config(lab):
    create(lab, kubelet_config("max-pods", "worker", {"maxPods": 300}))


def three_kubelet_configs(lab):
    create(
        lab,
        kubelet_config("set-allocatable", "worker", reserving("13Gi")),
        kubelet_config("logrotation", "worker", LOG_ROTATION),
    )
    one_kubelet_config(lab)


def later_kubelet_config(lab):
    create(lab, kubelet_config("logrotation", "worker", LOG_ROTATION))


def ten_kubelet_configs(lab):
    create(lab, *(kubelet_config(f"max-pods-{index}", "worker", {"maxPods": 200 + index}) for index in range(10)))


def two_runtime_configs(lab):
    create(
        lab,
        runtime_config("pids", "worker", {"pidsLimit": 2048, "logLevel": "debug"}),
        runtime_config("more-pids", "worker", {"pidsLimit": 4096}),
    )


def orphan_without_owner(lab):
    one_kubelet_config(lab)
    lab.api.patch("KubeletConfig", "max-pods", {"metadata": {"finalizers": None}})
    lab.api.delete("KubeletConfig", "max-pods", propagationPolicy="Orphan")


def generated_config_deleted(lab):
    one_kubelet_config(lab)
    # A real controller that has just started syncs each KubeletConfig again, and would write the config back.
    lab.settle()
    lab.api.delete("MachineConfig", "99-worker-generated-kubelet")


def stale_finalizer(lab):
    selector_overwritten(lab)
    create(lab, kubelet_config("master-qps", "master", {"kubeAPIBurst": 7000, "kubeAPIQPS": 4000}))


def failed_kubelet_config(lab):
    create(lab, kubelet_config("bad", "worker", {"clusterDomain": "other.example.com"}))


def change_workers(lab):
    lab.api.create(machine_config("50-motd", "worker", {"/etc/motd": "Welcome\n"}))


def paused_with_change(lab):
    lab.api.patch("MachineConfigPool", "worker", {"spec": {"paused": True}})
    change_workers(lab)


def cordoned_node(lab):
    lab.api.patch("Node", "worker-0", {"spec": {"unschedulable": True}})
    change_workers(lab)


def protected_pod(lab):
    labels = {"app": "database"}
    spec = {"nodeName": "worker-0", "containers": [{"name": "database", "image": "registry.example.com/database"}]}
    budget = {"minAvailable": 1, "selector": {"matchLabels": labels}}
    create(
        lab,
        new("Pod", "database-0", "shop", labels, spec=spec, status=running(spec)),
        new("PodDisruptionBudget", "database", "shop", spec=budget),
    )


def blocked_drain(lab):
    protected_pod(lab)
    change_workers(lab)


def fatal_change(lab):
    """A MachineConfig with which CRI-O cannot start takes the first worker down."""
    files = {"/etc/containers/registries.conf": '[[registry]]\nprefix = ""\ninsecure = true\n'}
    create(lab, machine_config("99-worker-registries", "worker", files, kernelArguments=["nosmt"]))


def node_down(lab):
    fatal_change(lab)
    lab.api.delete("MachineConfig", "99-worker-registries")


def proxied(lab):
    proxy = "http://user:proxy-password-that-must-not-leak@proxy.example.com:3128"
    lab.api.patch("Proxy", "cluster", {"spec": {"httpProxy": proxy, "httpsProxy": proxy}})


OLD, NEW = ("4.6",), ("4.20",)
SCENARIOS = {
    "healthy": Scenario(age=0),
    "proxied": Scenario(proxied),
    "incident_a": Scenario(incident_a),
    "incident_a_old_names": Scenario(incident_a, flavours=OLD, version="4.3.12"),
    "incident_b": Scenario(disturb=incident_b, flavours=OLD),
    "incident_c": Scenario(
        incident_c, nodes={"master": 3, "worker": 0, "infra": 1, "router-pre": 1, "worker-pre": 1, "worker-pro": 1}
    ),
    "incident_d": Scenario(disturb=faults.incident_d),
    "incident_e": Scenario(disturb=empty_registry_entry, flavours=OLD, nodes={"master": 3, "worker": 2}),
    "both_registry_lists": Scenario(both_registry_lists),
    "refused_registry_entry": Scenario(empty_registry_entry, flavours=NEW),
    "unexpanded_registry_entry": Scenario(unexpanded_registry_entry),
    "stale_daemon_proxy": Scenario(disturb=stale_daemon_proxy),
    "selector_overwritten": Scenario(selector_overwritten),
    "stale_finalizer": Scenario(stale_finalizer),
    "orphan_without_owner": Scenario(orphan_without_owner),
    "generated_config_deleted": Scenario(generated_config_deleted),
    "three_kubelet_configs": Scenario(three_kubelet_configs),
    "unrendered_kubelet_config": Scenario(one_kubelet_config, later_kubelet_config, flavours=OLD),
    "ten_kubelet_configs": Scenario(ten_kubelet_configs, flavours=NEW),
    "failed_kubelet_config": Scenario(failed_kubelet_config),
    "two_runtime_configs": Scenario(two_runtime_configs),
    "paused_with_change": Scenario(disturb=paused_with_change),
    "cordoned_node": Scenario(disturb=cordoned_node),
    "blocked_drain": Scenario(disturb=blocked_drain),
    "fatal_change": Scenario(disturb=fatal_change, nodes={"master": 3, "worker": 2}),
    "node_down": Scenario(disturb=node_down, nodes={"master": 3, "worker": 2}),
}


def find(scenario):
    """A scenario by its name. A test may pass a Scenario of its own instead."""
    if isinstance(scenario, Scenario):
        return scenario
    if scenario not in SCENARIOS:
        raise ValueError(f"there is no scenario {scenario!r}; choose from {', '.join(SCENARIOS)}")
    return SCENARIOS[scenario]

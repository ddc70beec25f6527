"""Every repair as one small case, and the state by which two ends of it are compared."""

from typing import Callable, NamedTuple

from tests.integration import everyday
from tests.integration.calls import CONSENT, call, operation_of
from tests.integration.config_cases import owners, targets
from tests.integration.nodes import operate
from tests.integration.rollout.changes import DEADLY, MAX_PODS, MOTD
from unstick_mco_lab import scenarios
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.manifests import kubelet_config, machine_config, runtime_config
from unstick_mco_lab.objects import dig, name_of, new
from unstick_mco_lab.scenarios import Scenario

# With fewer control-plane nodes nothing is rebooted.
NODES = {"master": 3, "worker": 1}
BUILD = "machineconfiguration.openshift.io/generated-by-controller-version"


def no_options(lab):
    return {}


class Case(NamedTuple):
    module: str
    scenario: object
    flavour: str
    options: dict = {}  # noqa: RUF012
    # Runs after the load, and returns more options.
    prepare: Callable = no_options
    # Whether undo leads all the way back: reboots, deleted pods and pruned configs stay.
    reversible: bool = True
    nodes: dict = NODES
    # Whether the run is meant to fail, and to leave the cluster as it found it.
    fails: bool = False

    def load(self, lab):
        """Returns the module's options."""
        lab.load(self.scenario, self.flavour, self.nodes)
        options = {**self.options, **self.prepare(lab)}
        lab.mark()
        accepted = operation_of(self.module).argument_spec
        usual = {**CONSENT, "ssh_config": str(lab.machines.ssh_config), "recheck_after": 1}
        return {**{name: value for name, value in usual.items() if name in accepted}, **options}


def two_kubelet_configs(lab):
    """Which one survives a merge depends on their ages, which are kept to the second."""
    scenarios.one_kubelet_config(lab)
    lab.age(2)
    scenarios.later_kubelet_config(lab)


def two_runtime_configs(lab):
    scenarios.create(lab, runtime_config("pids", "worker", {"pidsLimit": 2048, "logLevel": "debug"}))
    lab.age(2)
    scenarios.create(lab, runtime_config("more-pids", "worker", {"pidsLimit": 4096}))


def stale_config(lab):
    lab.api.patch("MachineConfig", "99-master-generated-registries", {"metadata": {"annotations": {BUILD: "0" * 40}}})


def old_renders(lab):
    for text in ("one", "two", "three"):
        scenarios.create(lab, machine_config(f"50-{text}", "worker", {f"/etc/{text}": text}))


def merged(lab):
    run_id = call(operation_of("merge_kubelet_configs"), lab, **CONSENT)["run_id"]
    lab.settle()
    return {"run_id": run_id}


def drifted(lab):
    operate.drift(lab, "worker-0")


def lost_render(lab):
    earlier = name_of(lab.target("worker"))
    operate.pause(lab, "worker")
    operate.change(lab, {"/etc/motd": "Welcome\n"})
    lab.api.delete("MachineConfig", earlier)
    operate.pause(lab, "worker", False)


def stranded(lab):
    machine = lab.machines["worker-0"]
    machine.faults.ostree_busy = True
    with lab.lock:
        spec = {**lab.target("worker")["spec"], "osImageURL": "registry.example.com/os@sha256:" + "a" * 64}
        lab.api.create(new("MachineConfig", "rendered-worker-reverted", spec=spec))
        operate.annotate(lab, "worker-0", desiredConfig="rendered-worker-reverted")
    operate.await_reason(lab, "worker-0", "to update OS")


def on_nodes(module, scenario, flavour, nodes=operate.SMALL, **options):
    scenario = Scenario(disturb=scenario) if callable(scenario) else scenario
    return Case(module, scenario, flavour, options, reversible=False, nodes=nodes)


def single_node(lab):
    scenarios.create(lab, kubelet_config("pods", "master", {"maxPods": 300}))
    lab.age(2)
    scenarios.create(lab, kubelet_config("logs", "master", scenarios.LOG_ROTATION))
    return {}


def site(lab):
    scenarios.create(lab, MOTD, machine_config("50-old", "worker", {"/etc/old": "old\n"}))


SITE_CHANGE = {
    "manifests": [machine_config("50-motd", "worker", {"/etc/motd": "Goodbye\n"})],
    "deletions": ["MachineConfig/50-old"],
    "soak": 0,
}
EDITED_SITE = Scenario(everyday.site_config, everyday.broken_edit)
TWO_CONFIGS = Scenario(two_kubelet_configs)
CASES = {
    "registry": Case("clean_registry_sources", "unexpanded_registry_entry", "4.20"),
    "daemon_env": Case("clean_daemon_env", "stale_daemon_proxy", "4.6"),
    "merge_4.6": Case("merge_kubelet_configs", TWO_CONFIGS, "4.6"),
    "merge_4.20": Case("merge_kubelet_configs", TWO_CONFIGS, "4.20"),
    "merge_runtime": Case("remediate", Scenario(two_runtime_configs), "4.6"),
    "adopt": Case("fix_generated_configs", "selector_overwritten", "4.20"),
    "delete_orphan": Case("fix_generated_configs", "orphan_without_owner", "4.6", {"orphans": "delete"}),
    "finalizer": Case("fix_generated_configs", "stale_finalizer", "4.6"),
    "regenerate": Case("fix_generated_configs", "generated_config_deleted", "4.20", reversible=False),
    "restart_controller": Case("fix_generated_configs", Scenario(disturb=stale_config), "4.6", reversible=False),
    "undo": Case("undo", TWO_CONFIGS, "4.6", prepare=merged, reversible=False),
    "prune": Case("prune_rendered_configs", Scenario(old_renders), "4.20", {"prune_keep": 0}, reversible=False),
    "node_restore": on_nodes("recover_nodes", drifted, "4.20"),
    "node_force_4.6": on_nodes("recover_nodes", drifted, "4.6", drift_repair="force"),
    "node_force_4.20": on_nodes("recover_nodes", drifted, "4.20", drift_repair="force", host_access="ssh"),
    "node_recreate": on_nodes("recover_nodes", lost_render, "4.6"),
    "node_reannotate": on_nodes("recover_nodes", stranded, "4.6"),
    "node_uncordon": on_nodes("uncordon_nodes", "cordoned_node", "4.20", uncordon=["worker-0"]),
    "incident_b": on_nodes("remediate", "incident_b", "4.6", NODES),
    "incident_d": on_nodes("remediate", "incident_d", "4.6", {"master": 3}),
    "incident_e": on_nodes("remediate", "incident_e", "4.6", NODES),
    "revert_new": Case(
        "revert_change",
        Scenario(disturb=everyday.refused_config),
        "4.20",
        {"revert": [f"MachineConfig/{everyday.LINK}"]},
    ),
    "revert_edit": on_nodes("revert_change", EDITED_SITE, "4.20", revert=[f"MachineConfig/{everyday.EDITED}"]),
    "unpause": on_nodes("unpause_pools", "paused_with_change", "4.20", unpause=["worker"]),
    "delete_pod": on_nodes("unblock_drains", "blocked_drain", "4.20", delete_pods=["shop/database-0"]),
    "restart_workload": on_nodes(
        "unblock_drains", everyday.protected_deployment, "4.20", restart_workloads=["shop/web"]
    ),
    "kernel_arguments": on_nodes(
        "recover_nodes", Scenario(everyday.site_config, everyday.lost_kernel_argument), "4.20"
    ),
    "wedged_ostree": on_nodes("recover_nodes", everyday.wedged_ostree, "4.20"),
    "damaged_record": on_nodes("recover_nodes", everyday.damaged_record, "4.20"),
    "single_node": Case("remediate", "healthy", "4.20", {"allow_downtime": True}, single_node, False, {"master": 1}),
    "rollout": Case("rollout", "healthy", "4.20", {"manifests": [MOTD, MAX_PODS], "soak": 0}, nodes=operate.SMALL),
    "rollout_edit": Case("rollout", Scenario(site), "4.20", SITE_CHANGE, nodes={"master": 0, "worker": 1}),
    "rollout_deadly": on_nodes("rollout", "healthy", "4.20", manifests=[DEADLY], soak=0, stuck_after=3)._replace(
        fails=True
    ),
}


QUICK = Scenario(flavours=("4.20",), nodes=NODES, age=0)
BROKEN_SOURCES = {"insecureRegistries": [""]}


def load_quick_fault(lab):
    """The controller refuses this entry, so no node ever moves, and the last test's cluster will do again."""
    if lab.scenario is not QUICK:
        lab.load(QUICK)
    lab.controller.frozen = False
    for item in (*lab.api.list("Secret", MCO_NAMESPACE, "unstick.mco/run"), *lab.api.list("Lease", MCO_NAMESPACE)):
        lab.api.delete(item["kind"], name_of(item), MCO_NAMESPACE)
    for pool in NODES:
        unmarked = {"annotations": {"unstick.mco/paused-by": None, "unstick.mco/nudge": None}}
        lab.api.patch("MachineConfigPool", pool, {"metadata": unmarked, "spec": {"paused": False}})
    set_sources(lab, BROKEN_SOURCES)
    lab.mark()
    return lab


def sources(lab):
    return lab.api.get("Image", "cluster")["spec"].get("registrySources") or {}


def set_sources(lab, stated):
    image = lab.api.get("Image", "cluster")
    lab.api.update({**image, "spec": {**image["spec"], "registrySources": stated}})


def settings(lab):
    """What users have stated, and what the pools make of it."""
    daemons = lab.api.get("DaemonSet", "machine-config-daemon", MCO_NAMESPACE)
    pools = lab.api.list("MachineConfigPool")
    return {
        "owners": owners(lab),
        "image": lab.api.get("Image", "cluster")["spec"],
        "daemons": daemons["spec"]["template"]["spec"]["containers"],
        "sources": [name for name in map(name_of, lab.api.list("MachineConfig")) if not name.startswith("rendered-")],
        "targets": targets(lab),
        "labels": {name_of(pool): pool["metadata"].get("labels") for pool in pools},
    }


def end_state(lab):
    lab.settle()
    return {
        **settings(lab),
        "problems": lab.problems(),
        "reboots": lab.reboots(),
        "updates": lab.machines.updates(),
        "undrained reboots": lab.machines.undrained_reboots(),
    }


def journals(lab, state=""):
    label = f"unstick.mco/state={state}" if state else "unstick.mco/state"
    return [item["metadata"]["labels"]["unstick.mco/run"] for item in lab.api.list("Secret", MCO_NAMESPACE, label)]


def leftovers(lab):
    """What a finished run must not leave behind."""
    found = [f"run {run_id} is unfinished" for run_id in journals(lab, "open")]
    found += [f"the Lease {name_of(lease)}" for lease in lab.api.list("Lease", MCO_NAMESPACE)]
    found += [f"{name_of(pool)} is paused" for pool in lab.api.list("MachineConfigPool") if pool["spec"].get("paused")]
    for item in (*lab.api.list("MachineConfigPool"), *lab.api.list("Node")):
        marks = dig(item, "metadata", "annotations", default={})
        found += [f"{name_of(item)} has {mark}" for mark in marks if mark.startswith("unstick.mco/")]
    forced = [machine for machine in lab.machines if machine.disk.exists("/run/machine-config-daemon-force")]
    return found + [f"{machine.name} has a force file" for machine in forced]


_undisturbed = {}


def undisturbed_end(lab, name):
    """The end state of a run that meets no fault."""
    if name not in _undisturbed:
        case = CASES[name]
        result = call(operation_of(case.module), lab, **case.load(lab))
        assert result["changed"] and bool(result.get("failed")) == case.fails, result.get("msg")
        _undisturbed[name] = end_state(lab)
        assert (_undisturbed[name]["problems"], leftovers(lab)) == ({}, [])
    return _undisturbed[name]

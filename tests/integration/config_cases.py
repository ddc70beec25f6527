"""Every config repair as one case: a broken lab, the call that repairs it, and what the nodes must then run."""

from typing import NamedTuple

import yaml

from plugins.module_utils._operations.custom_configs import FIX_GENERATED_CONFIGS, MERGE_KUBELET_CONFIGS
from plugins.module_utils._operations.repairing import CLEAN_REGISTRY_SOURCES, REMEDIATE
from plugins.module_utils._operations.undoing import UNDO
from tests.integration.calls import CONSENT, call
from tests.lab import scenarios
from tests.lab.controller.ignition import files_of
from tests.lab.objects import name_of
from tests.lab.scenarios import LOG_ROTATION, NEW, OLD, Scenario

NODES = {"master": 3, "worker": 1, "infra": 1}
BURST = {"kubeAPIBurst": 7000, "kubeAPIQPS": 4000}
KEEP_ALLOWED = {
    "registry_keep": "allowed",
    "registry_allow": ["image-registry.openshift-image-registry.svc:5000", "registry.example.com"],
}


class Case(NamedTuple):
    scenario: object
    operation: object
    # Per pool, the settings that must be in force afterwards.
    settings: dict
    options: dict = {}  # noqa: RUF012
    # The flavours in which it is undone too. On 4.6 the masters' rollout would restart the controller and flip rivals.
    undo: tuple = ()


def orphan_beside_an_owner(lab):
    scenarios.later_kubelet_config(lab)
    scenarios.orphan_without_owner(lab)


def orphan_with_old_name(lab):
    scenarios.orphan_without_owner(lab)
    lab.settle()
    config, pool = (
        lab.api.get("MachineConfig", "99-worker-generated-kubelet"),
        lab.api.get("MachineConfigPool", "worker"),
    )
    metadata = {field: config["metadata"][field] for field in ("labels", "annotations")}
    lab.api.create({**config, "metadata": {**metadata, "name": f"99-worker-{pool['metadata']['uid']}-kubelet"}})
    lab.api.delete("MachineConfig", name_of(config))


def several_faults(lab):
    """A missing kubelet config for the workers, and runtime configs that shadow each other."""
    scenarios.two_runtime_configs(lab)
    scenarios.generated_config_deleted(lab)


CASES = {
    "incident_a": Case(
        "incident_a", REMEDIATE, {"master": {**BURST, "policy": "reject"}, "worker": BURST}, KEEP_ALLOWED
    ),
    "incident_c": Case(
        "incident_c",
        MERGE_KUBELET_CONFIGS,
        {"master": {**LOG_ROTATION, "memory": "5.5Gi"}, "worker": {**LOG_ROTATION, "memory": "13Gi"}},
        undo=NEW,
    ),
    "three_configs": Case(
        "three_kubelet_configs",
        MERGE_KUBELET_CONFIGS,
        {"worker": {**LOG_ROTATION, "maxPods": 300, "memory": "13Gi"}, "infra": {"memory": "13Gi"}},
        undo=OLD + NEW,
    ),
    "adopt": Case("selector_overwritten", FIX_GENERATED_CONFIGS, {"master": BURST, "worker": BURST}, undo=OLD + NEW),
    "delete": Case("orphan_without_owner", FIX_GENERATED_CONFIGS, {"worker": {"maxPods": 250}}, {"orphans": "delete"}),
    "missing_and_runtime": Case(
        Scenario(several_faults), REMEDIATE, {"worker": {"maxPods": 300, "pids_limit": "4096", "log_level": '"debug"'}}
    ),
    "registry_entry": Case("unexpanded_registry_entry", CLEAN_REGISTRY_SOURCES, {"worker": {"insecure": 1}}),
    "adopt_beside_owner": Case(
        Scenario(orphan_beside_an_owner), FIX_GENERATED_CONFIGS, {"worker": {**LOG_ROTATION, "maxPods": 300}}
    ),
    "adopt_old_name": Case(Scenario(orphan_with_old_name), FIX_GENERATED_CONFIGS, {"worker": {"maxPods": 300}}),
    "stale_finalizer": Case("stale_finalizer", FIX_GENERATED_CONFIGS, {"master": BURST}),
    "ten_configs": Case("ten_kubelet_configs", MERGE_KUBELET_CONFIGS, {"worker": {"maxPods": 209}}, undo=NEW),
}


def in_force(lab, pool):
    """What the pool's rendered config sets, read without the product's code."""
    files = files_of(lab.target(pool))
    found = yaml.safe_load(files["/etc/kubernetes/kubelet.conf"])
    lines = [
        line
        for path, text in files.items()
        if "ctrcfg" in path or "sizing-enabled" in path
        for line in text.splitlines()
    ]
    found.update(line.replace(" ", "").split("=", 1) for line in lines if "=" in line)
    found["memory"] = found.get("systemReserved", {}).get("memory") or found.get("SYSTEM_RESERVED_MEMORY")
    found["policy"] = yaml.safe_load(files["/etc/containers/policy.json"])["default"][0]["type"]
    found["insecure"] = files["/etc/containers/registries.conf"].count("insecure = true")
    return found


def owners(lab):
    return {
        name_of(item): item["spec"]
        for kind in ("KubeletConfig", "ContainerRuntimeConfig")
        for item in lab.api.list(kind)
    }


def targets(lab):
    return {name_of(pool): pool["spec"]["configuration"]["name"] for pool in lab.api.list("MachineConfigPool")}


def paused(lab):
    return {name_of(pool) for pool in lab.api.list("MachineConfigPool") if pool["spec"].get("paused")}


def measure(lab, operation, **options):
    """Preview, run, and run again. Returns the result, and the number of nodes predicted and seen to update."""
    options = {**CONSENT, **options, **({"timeout": 600, "settle_timeout": 400} if lab.upstream else {})}
    lab.mark()
    preview = call(operation, lab, check_mode=True, **options)
    assert (preview["changed"], lab.writes()) == (True, []), preview.get("msg") or preview["report"]["plan"]
    predicted = {name for repair in preview["report"]["run"]["repairs"] for name in repair["reboots"]}

    result = call(operation, lab, **options)

    assert (result["changed"], result.get("msg")) == (True, None), result.get("msg")
    lab.settle()
    seen = {name: count for name, count in lab.machines.updates().items() if count}
    assert seen == dict.fromkeys(predicted, 1), (seen, predicted)
    assert (lab.problems(), paused(lab)) == ({}, set())
    lab.mark()
    assert (call(operation, lab, **options)["changed"], lab.writes()) == (False, [])
    return result, len(predicted), sum(seen.values())


def run_case(lab, name, flavour):
    """Returns a row for each run that was measured."""
    case = CASES[name]
    lab.load(case.scenario, flavour, NODES)
    before = owners(lab), targets(lab)

    result, *counts = measure(lab, case.operation, **case.options)

    assert result["status"] == "healthy", result["report"]["findings"]
    for pool, settings in case.settings.items():
        found = in_force(lab, pool)
        assert found.items() >= settings.items(), {key: found.get(key) for key in settings}
    rows = [(name, *counts)]
    if flavour in case.undo:
        result, *counts = measure(lab, UNDO, run_id=result["run_id"])
        assert (owners(lab), targets(lab)) == before
        rows.append((f"undo of {name}", *counts))
    return rows

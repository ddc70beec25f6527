"""What the tests of config repairs read from the lab, and how they measure a run."""

import yaml

from tests.integration.calls import CONSENT, call
from unstick_mco_lab.controller.ignition import files_of
from unstick_mco_lab.objects import name_of

NODES = {"master": 3, "worker": 1, "infra": 1}
BURST = {"kubeAPIBurst": 7000, "kubeAPIQPS": 4000}
KEEP_ALLOWED = {
    "registry_keep": "allowed",
    "registry_allow": ["image-registry.openshift-image-registry.svc:5000", "registry.example.com"],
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

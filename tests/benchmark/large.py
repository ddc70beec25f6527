"""A large cluster in the lab: a small one that the stand-ins built, with its nodes and renders multiplied."""

import copy
import json
import random
from concurrent.futures import ThreadPoolExecutor

from unstick_mco_lab import manifests
from unstick_mco_lab.kinds import CUSTOM_KINDS, MCO_GROUP, MCO_NAMESPACE
from unstick_mco_lab.nodes.disk import REGISTRIES
from unstick_mco_lab.objects import name_of, target_of
from unstick_mco_lab.scenarios import Scenario, create

SEED_NODES = {"master": 3, "worker": 1, "infra": 1, "gpu": 1, "storage": 1}
NODES, SOURCES, RENDERED = 500, 60, 300
CONFIGS = 500
RENDERED_BYTES = 280_000
INSTALLED, A_DAY_LATER = "2025-01-01T00:00:00Z", "2025-01-02T00:00:00Z"


def load(lab):
    """Leaves the stand-ins stopped. Returns the sizes of what a plain list of nodes and of configs brings."""
    lab.load(Scenario(_add_sources), "4.20", SEED_NODES)
    lab.freeze()
    api, rng = lab.api, random.Random(1)
    pools = api.list("MachineConfigPool")
    targets = [api.get("MachineConfig", target_of(pool)) for pool in pools]
    missing = SOURCES + RENDERED - len(api.list_metadata("MachineConfig"))
    renders = [targets[number % len(targets)] for number in range(missing)]
    objects = [_clone(config, name_of(config)[:-32] + rng.randbytes(16).hex()) for config in renders]
    objects += more_nodes(api.list("Node"), api.list("Pod", MCO_NAMESPACE), NODES)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(api.create, objects))
    for pool in pools:
        size = len(api.list("Node", selector=f"node-role.kubernetes.io/{name_of(pool)}"))
        counts = dict.fromkeys(("machineCount", "readyMachineCount", "updatedMachineCount"), size)
        if name_of(pool) != "worker":
            api.patch_status("MachineConfigPool", name_of(pool), counts)
    return {kind: len(json.dumps(api.list(kind), separators=(",", ":"))) for kind in ("Node", "MachineConfig")}


def _add_sources(lab):
    """Text that compresses about as well as scripts and certificates do."""
    rng = random.Random(2)
    words = [rng.randbytes(4).hex() for _ in range(3000)]

    def files(name, size):
        return {f"/etc/{name}/{number}": "-".join(rng.choices(words, k=220)) for number in range(size // 2100)}

    with lab.lock:
        present = [name_of(config) for config in lab.api.list_metadata("MachineConfig")]
        small = SOURCES - sum(not name.startswith("rendered-") for name in present) - 2
        for role in ("master", "worker"):
            lab.api.create(manifests.machine_config(f"02-{role}-base", role, files("base", RENDERED_BYTES - 70_000)))
        for number in range(small):
            role = ("master", "worker")[number % 2]
            lab.api.create(manifests.machine_config(f"50-{role}-{number}", role, files(f"site-{number}", 2100)))


def more_nodes(nodes, pods, total):
    """Copies of the custom pools' nodes, each with a daemon pod, both as bulky as real ones."""
    rng = random.Random(3)
    images = [
        {"names": [f"registry.example.com/{'openshift-release-dev/' * 4}art@sha256:{rng.randbytes(32).hex()}"] * 2}
        for _ in range(50)
    ]
    daemons = {pod["spec"]["nodeName"]: pod for pod in pods if name_of(pod).startswith("machine-config-daemon")}
    models = [node for node in nodes if not name_of(node).startswith(("master", "worker"))]
    for number in range(total - len(nodes)):
        model = models[number % len(models)]
        name = f"{name_of(model)}-{number}"
        node, pod = _clone(model, name), _clone(daemons[name_of(model)], f"machine-config-daemon-{name}")
        node["status"]["images"] = [{**image, "sizeBytes": 10**8} for image in images]
        node["metadata"]["annotations"].update({f"network.example.com/key-{key}": name * 6 for key in range(12)})
        pod["spec"]["nodeName"] = name
        pod["spec"]["volumes"] += [{"name": f"v{key}", "hostPath": {"path": f"/etc/{key}"}} for key in range(8)]
        mounts = [{"name": f"v{key}", "mountPath": f"/mnt/{key}"} for key in range(8)]
        sidecar = {"name": "sidecar", "image": images[0]["names"][0], "args": [f"--flag-{name * 8}"] * 8}
        pod["spec"]["containers"].append({**sidecar, "volumeMounts": mounts})
        yield from (node, pod)


def write_troubled_dumps(lab, folder):
    """For each size, a rollout that waits behind a fifth of the nodes, and a pool with that many unrendered configs."""
    kinds = (*CUSTOM_KINDS, "Node", "Pod", "DaemonSet", "Deployment")

    def saved(name, items):
        (folder / f"{name}.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))

    rested = [item for kind in kinds for item in lab.api.list(kind)]
    for item in rested:
        item["metadata"]["creationTimestamp"] = INSTALLED
    for size in (CONFIGS, 10 * CONFIGS):
        configs = [manifests.machine_config(f"60-{n}", "worker", {f"/etc/site/{n}": "text"}) for n in range(size)]
        for config in configs:
            config["metadata"]["creationTimestamp"] = A_DAY_LATER
        saved(f"{size}-configs", [*rested, *configs])
    for pool in SEED_NODES:
        lab.api.patch("MachineConfigPool", pool, {"spec": {"paused": True}})
    create(lab, manifests.machine_config("50-motd", "worker", {"/etc/motd": "Welcome"}))
    objects = {kind: lab.api.list(kind) for kind in kinds}
    for pool in objects["MachineConfigPool"]:
        pool["spec"]["paused"] = False
    for size in (NODES, 10 * NODES):
        added = list(more_nodes(objects["Node"], objects["Pod"], size))
        for node in added[::10]:
            _drift(node)
            node["spec"]["unschedulable"] = True
        saved(f"{size}-nodes", [*(item for found in objects.values() for item in found), *added])


def _drift(node):
    config = node["metadata"]["annotations"][f"{MCO_GROUP}/currentConfig"]
    reason = f'unexpected on-disk state validating against {config}: content mismatch for file "{REGISTRIES}"'
    node["metadata"]["annotations"].update({f"{MCO_GROUP}/state": "Degraded", f"{MCO_GROUP}/reason": reason})


def _clone(obj, name):
    clone = copy.deepcopy(obj)
    kept = {key: clone["metadata"].get(key) for key in ("namespace", "labels", "annotations", "ownerReferences")}
    clone["metadata"] = {"name": name, **{key: value for key, value in kept.items() if value}}
    return clone

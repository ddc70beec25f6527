"""Writes the lab's cluster in the layout of a must-gather."""

from __future__ import annotations

import time

import yaml

from .cluster import CONTROLLER
from .kinds import CUSTOM_KINDS, KINDS, MCO_NAMESPACE
from .objects import labels_of, name_of

NAMESPACED = ("Pod", "Event", "DaemonSet", "Deployment", "PodDisruptionBudget")
Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def write_must_gather(api, controller_log, folder):
    root = folder / "must-gather"
    for kind in (*CUSTOM_KINDS, "Node"):
        place = root / "cluster-scoped-resources" / (KINDS[kind].group or "core") / KINDS[kind].plural
        for obj in api.list(kind):
            _write(place / f"{name_of(obj)}.yaml", yaml.dump(obj, Dumper=Dumper))
    for kind in NAMESPACED:
        objects = api.list(kind)
        for namespace in {MCO_NAMESPACE, *(obj["metadata"]["namespace"] for obj in objects)}:
            items = [obj for obj in objects if obj["metadata"]["namespace"] == namespace]
            listing = {"apiVersion": KINDS[kind].api_version, "kind": f"{kind}List", "items": items}
            place = root / "namespaces" / namespace / (KINDS[kind].group or "core")
            _write(place / f"{KINDS[kind].plural}.yaml", yaml.dump(listing, Dumper=Dumper))
    for pod in api.list("Pod", MCO_NAMESPACE):
        place = root / "namespaces" / MCO_NAMESPACE / "pods" / name_of(pod)
        _write(place / f"{name_of(pod)}.yaml", yaml.dump(pod, Dumper=Dumper))
        if labels_of(pod).get("k8s-app") == CONTROLLER:
            _write(place / CONTROLLER / CONTROLLER / "logs" / "current.log", controller_log)
    now = time.strftime("%Y-%m-%d %H:%M:%S.000000000 +0000 UTC m=+0.000000000\n", time.gmtime())
    for place in (folder, root):
        _write(place / "timestamp", now * 2)


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)

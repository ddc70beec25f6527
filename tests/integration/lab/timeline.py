"""Plays a recording's timeline against the lab, and reduces a cluster to what the two must agree on."""

import ast
import collections
import contextlib
import itertools
import json
import re

import yaml

from tests.shared_data import SHARED, recording
from unstick_mco_lab import crds, manifests
from unstick_mco_lab.api import ApiError
from unstick_mco_lab.controller.ignition import files_of
from unstick_mco_lab.objects import (
    annotation,
    conditions_of,
    dig,
    finalizers_of,
    generated_by,
    is_true,
    name_of,
    owners_of,
    target_of,
)

KINDS = {
    "kc": "KubeletConfig",
    "crc": "ContainerRuntimeConfig",
    "mc": "MachineConfig",
    "mcp": "MachineConfigPool",
    "image": "Image",
}
SETTINGS = re.compile(
    r"kubelet\.conf$|node-sizing-enabled|20-logging|01-ctrcfg|containers/(registries\.conf|policy\.json)"
)
SAME_BATCH = 1.0  # seconds between writes that the recording did not wait on


def outcome(objects):
    by_kind = collections.defaultdict(dict)
    for obj in objects:
        by_kind[obj["kind"]][name_of(obj)] = obj
    configs = by_kind["MachineConfig"]
    facts = {}
    for name, config in configs.items():
        if not name.startswith("rendered-"):
            facts[name, "owners"] = [(owner["kind"], owner["name"]) for owner in owners_of(config)]
            facts[name, "stale"] = generated_by(config) not in (None, generated_by(configs["00-master"]))
    for name, config in {**by_kind["KubeletConfig"], **by_kind["ContainerRuntimeConfig"]}.items():
        facts[name, "finalizers"] = sorted(finalizers_of(config))
        facts[name, "annotations"] = dig(config, "metadata", "annotations", default={})
        facts[name, "result"] = [(item["type"], item["message"]) for item in conditions_of(config)[-1:]]
    for name, pool in by_kind["MachineConfigPool"].items():
        facts[name, "sources"] = [source["name"] for source in pool["spec"]["configuration"]["source"]]
        facts[name, "render degraded"] = is_true(pool, "RenderDegraded")
        for path, text in files_of(configs[target_of(pool)]).items():
            if SETTINGS.search(path):
                facts[name, path] = parsed(path, text)
    return facts


def parsed(path, text):
    if path.endswith("kubelet.conf"):
        return {**yaml.safe_load(text), "featureGates": None}  # the stand-in has only a sample of them
    return json.loads(text) if path.endswith(".json") else text


class Replay:
    """The lab has no nodes here. A pool's nodes would update whenever its target changes while it is not paused."""

    def __init__(self, lab, name):
        self.lab, self.flavour = lab, name.partition("-")[0]
        text = (SHARED / "recorded" / name / "timeline.txt").read_text()
        self.lines = [(float(moment), line) for moment, line in re.findall(r"^ *(\d+\.\d+) (\S.*)$", text, re.M)]
        self.states = {line: state for _, line in self.lines if (state := self._saved(line))}
        self.build = None
        self.released, self.updates = {}, collections.Counter()
        self.rule_dropped = False

    def comparisons(self):
        """Yields (where, the lab's result, the real controller's)."""
        self.lab.load("healthy", self.flavour, nodes={"infra": 0})
        with self.lab.hurried():
            self._create_inherited_configs()
            last_write, tallied = 0, True
            for moment, line in self.lines:
                if line.startswith((">>", "SAVED", "TALLY")) and moment - last_write > SAME_BATCH:
                    self._settle()
                if line.startswith("=====") and tallied:  # the first heading after a tally starts a new count
                    tallied = False
                    self._settle()
                    self.updates.clear()
                if line.startswith(">> ") or line == "===== start GC":
                    self._write(line.partition(" ")[2].strip())
                    last_write = moment
                elif line in self.states:
                    objects = [obj for kind in KINDS.values() for obj in self.lab.api.list(kind)]
                    yield line, outcome(objects), outcome(self.states[line])
                elif line.startswith("TALLY"):
                    tallied = True
                    yield f"node updates at {moment}", dict(self.updates), _most_updates(line)

    def _saved(self, line):
        with contextlib.suppress(FileNotFoundError):
            if line.startswith("SAVED"):
                scenario, part = line.split()[1:]
                return recording(f"{self.flavour}-{scenario}", part)
        return None

    def _create_inherited_configs(self):
        """Some runs start with KubeletConfigs in place. Create them so that the recorded winner wins."""
        first_saved, first = next(iter(self.states.items()))
        earlier = itertools.takewhile(first_saved.__ne__, (line for _, line in self.lines))
        if any(line.startswith(">> create kc") for line in earlier):
            return
        owners = [owner["name"] for obj in first for owner in owners_of(obj)]
        configs = [obj for obj in first if obj["kind"] == "KubeletConfig"]
        for config in sorted(configs, key=lambda obj: (annotation(obj, "mc-name-suffix"), name_of(obj) in owners)):
            self._copy(config)
            self.lab.settle()
        for pool in ("worker", "infra"):
            self.lab.api.patch("MachineConfigPool", pool, {"metadata": {"annotations": {"example.com/start": "1"}}})

    def _copy(self, obj):
        metadata = {"name": name_of(obj), "labels": dig(obj, "metadata", "labels")}
        self.lab.api.create({"kind": obj["kind"], "metadata": metadata, "spec": obj["spec"]})

    def _settle(self):
        self.lab.settle()
        for pool in self.lab.api.list("MachineConfigPool"):
            name = name_of(pool)
            if not pool["spec"].get("paused") and self.released.get(name) != target_of(pool):
                self.released[name] = target_of(pool)
                self.updates[name] += 1

    def _write(self, step):
        verb, kind, name, rest = [*step.split(" ", 3), "", ""][:4]
        if step.startswith("start controller"):
            if self.build:
                (self.lab.restart_controller if name == self.build else self.lab.upgrade)()
            self.build = name
        elif step in ("garbage collector stopped", "start GC"):
            self.lab.collector.enabled = step == "start GC"
        elif step.startswith("drop the CEL rule"):
            crds.refuse_both_registry_lists(self.lab.api, False)
            self.rule_dropped = True
        elif verb == "create":
            self._create(kind, name, rest)
        elif verb == "delete":
            self.lab.api.delete(KINDS[kind], name, **ast.literal_eval(rest or "{}"))
        elif verb == "patch":
            self._patch(KINDS[kind], name, json.loads(rest))
        elif step != "stop controller":
            raise ValueError(f"cannot replay: {step}")

    def _patch(self, kind, name, patch):
        try:
            self.lab.api.patch(kind, name, patch)
        except ApiError as error:  # the timeline lists refused writes too
            if error.status != 422:
                raise
        if self.rule_dropped:
            crds.refuse_both_registry_lists(self.lab.api, True)
            self.rule_dropped = False

    def _create(self, kind, name, rest):
        if kind == "mc":
            saved = [obj for state in self.states.values() for obj in state if name_of(obj) == name]
            self._copy(saved[0])
            return
        selector, settings, metadata = re.fullmatch(r'(.*?) (\{".*?\})(?:  +(\{.*\}))?', rest).groups()
        build = manifests.kubelet_config if kind == "kc" else manifests.runtime_config
        config = build(name, selector, json.loads(settings))
        if selector.startswith("{"):
            config["spec"]["machineConfigPoolSelector"] = ast.literal_eval(selector)
        config["metadata"].update(ast.literal_eval(metadata or "{}"))
        self.lab.api.create(config)


def _most_updates(tally):
    most = {}
    for node, count in ast.literal_eval(tally.partition("node updates ")[2]).items():
        pool = node.rpartition("-")[0]
        most[pool] = max(count, most.get(pool, 0))
    return most

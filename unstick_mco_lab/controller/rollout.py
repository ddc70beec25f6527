"""The node controller: hands a pool's target to its nodes, and writes the pool's status. It trusts the annotations."""

from __future__ import annotations

import json

from ..kinds import MCO_GROUP
from ..objects import (
    annotation,
    conditions_of,
    dig,
    guarded,
    is_true,
    labels_of,
    name_of,
    selects,
    target_of,
    with_condition,
    write_status,
)
from .base import SubController

WAITING = {"key": "UpdateInProgress", "effect": "PreferNoSchedule"}


def is_ready(node):
    troubled = is_true(node, "DiskPressure") or is_true(node, "NetworkUnavailable")
    return is_true(node, "Ready") and not troubled and not dig(node, "spec", "unschedulable")


def is_degraded(node):
    return annotation(node, "state") in ("Degraded", "Unreconcilable")


def _has_desired(node):
    return annotation(node, "currentConfig") == annotation(node, "desiredConfig")


def is_done(node):
    return bool(annotation(node, "currentConfig")) and _has_desired(node) and annotation(node, "state") == "Done"


def is_failing(node):
    return is_degraded(node) and not _has_desired(node)


def is_unavailable(node):
    return not is_ready(node) or not (is_done(node) or is_failing(node))


def _what_matters(node):
    keys = ("currentConfig", "desiredConfig", "state", "reason")
    return node and (labels_of(node), is_ready(node), [annotation(node, key) for key in keys])


class Rollout(SubController):
    subject, source, pace = "machineconfigpool", "node_controller.go", 1

    def start(self):
        for pool in self.pools:
            self.enqueue(name_of(pool))

    def notice(self, kind, old, new):
        if kind == "MachineConfigPool" and new:
            self.enqueue(name_of(new))
        elif kind == "Node" and _what_matters(old) != _what_matters(new):
            for pool in self.pools:
                if any(node and selects(pool["spec"].get("nodeSelector"), node) for node in (old, new)):
                    self.enqueue(name_of(pool))

    def sync(self, name):
        pool = self.cache.get("MachineConfigPool", name)
        if not target_of(pool):
            return
        if not pool["spec"].get("paused"):
            for node in self._candidates(pool, self._nodes(name)):
                self.log(f"Pool {name}: Setting node {name_of(node)} target to {target_of(pool)}")
                self.api.patch(
                    "Node", name_of(node), guarded(node, annotations={f"{MCO_GROUP}/desiredConfig": target_of(pool)})
                )
        if self.release.is_new:
            for node in self._nodes(name):
                self._taint(
                    node, not pool["spec"].get("paused") and annotation(node, "desiredConfig") != target_of(pool)
                )
        self._report(pool, self._nodes(name))

    def _nodes(self, pool):
        return [node for node in self.cache.list("Node") if self._pool_of(node) == pool]

    def _pool_of(self, node):
        if labels_of(node).get("kubernetes.io/os") == "windows":
            return None
        names = [name_of(pool) for pool in self.pools if selects(pool["spec"].get("nodeSelector"), node)]
        custom = [name for name in names if name not in ("master", "worker")]
        if len(custom) > 1:
            self.log(f"node {name_of(node)} belongs to {len(custom)} custom roles, cannot proceed with this Node", "W")
            return None
        if "master" in names:
            return "master" if self.release.is_new or not custom else None
        return next(iter(custom or names), None)

    def _candidates(self, pool, nodes):
        limit = pool["spec"].get("maxUnavailable", 1)
        limit = max(1, int(limit.rstrip("%")) * len(nodes) // 100 if isinstance(limit, str) else limit)
        if name_of(pool) == "master" and not self.release.is_new:
            # The real one allows none with fewer than three masters, which 4.6 never had. Small labs do.
            limit = min(limit, max(1, (len(nodes) - 1) // 2))
        waiting = [node for node in nodes if annotation(node, "desiredConfig") != target_of(pool)]
        failing = [node for node in nodes if node not in waiting and is_failing(node)]
        capacity = limit - sum(map(is_unavailable, nodes)) - len(failing)
        return [node for node in waiting if is_ready(node) or not self.release.is_new][: max(0, capacity)]

    def _taint(self, node, waiting):
        taints = dig(node, "spec", "taints", default=[])
        if (WAITING in taints) != waiting:
            taints = [*taints, WAITING] if waiting else [taint for taint in taints if taint != WAITING]
            self.api.patch("Node", name_of(node), {**guarded(node), "spec": {"taints": taints}})

    def _report(self, pool, nodes):
        updated = [node for node in nodes if is_done(node) and annotation(node, "currentConfig") == target_of(pool)]
        ready = [node for node in updated if is_ready(node)]
        degraded = [node for node in nodes if is_degraded(node)]
        finished = len(ready) == len(nodes)
        conditions = conditions_of(pool)
        for arguments in (*self._progress(pool, finished), *self._health(pool, degraded)):
            conditions = with_condition(conditions, *arguments, refresh_message=self.release.is_new)
        write_status(
            self.api,
            pool,
            observedGeneration=pool["metadata"]["generation"],
            configuration=pool["spec"]["configuration"]
            if finished
            else dig(pool, "status", "configuration", default={}),
            machineCount=len(nodes),
            updatedMachineCount=len(updated),
            readyMachineCount=len(ready),
            unavailableMachineCount=sum(map(is_unavailable, nodes)),
            degradedMachineCount=len(degraded),
            conditions=conditions,
        )

    def _progress(self, pool, finished):
        target = ("MachineConfig " if self.release.is_new else "") + target_of(pool)
        if finished:
            return ("Updated", True, "", f"All nodes are updated with {target}"), ("Updating", False)
        if self.release.is_new and pool["spec"].get("paused"):
            return ("Updated", False), ("Updating", False, "", f"Pool is paused; will not update to {target}")
        return ("Updated", False), ("Updating", True, "", f"All nodes are updating to {target}")

    def _health(self, pool, degraded):
        reasons = {name_of(node): annotation(node, "reason") for node in degraded}
        message = ", ".join(f"Node {name} is reporting: {json.dumps(text)}" for name, text in reasons.items() if text)
        reason = f"{len(degraded)} nodes are reporting degraded status on sync" if degraded else ""
        unrenderable = is_true(pool, "RenderDegraded")
        return (
            ("NodeDegraded", degraded, reason, message),
            ("Degraded", degraded or unrenderable, "", message if self.release.is_new else ""),
        )

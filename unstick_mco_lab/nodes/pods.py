"""Pods on the lab's nodes: the kubelet's part for all of them, and the DaemonSet controller's for the daemon's."""

from __future__ import annotations

import contextlib
import hashlib
import json
import math
import time

from ..api import ApiError
from ..kinds import MCO_NAMESPACE
from ..objects import is_true, timestamp

DAEMON = "machine-config-daemon"
REVISION = "controller-revision-hash"


class Pods:
    def __init__(self, fleet):
        self.fleet, self.api, self.cache = fleet, fleet.api, fleet.cache
        self._terminating = {}  # uid of a deleted daemon pod -> when it got SIGTERM
        self._had_daemon_set = False
        self._seen = None

    @property
    def busy(self):
        """Whether a deleted daemon pod is waiting out its grace period on a node that runs."""
        return any(machine.daemon_pod in self._terminating for machine in self.fleet.machines.values())

    def tick(self):
        machines = self.fleet.machines
        inputs = self.cache.version, [(m.alive, m.daemon is None, m.faults.daemon_crashes) for m in machines.values()]
        if inputs == self._seen and not self._terminating:
            return
        self._seen = inputs
        daemon_set = self.cache.get("DaemonSet", DAEMON, MCO_NAMESPACE)
        self._had_daemon_set |= daemon_set is not None
        if daemon_set:
            self._roll(daemon_set)
        for pod in self.cache.list("Pod"):
            machine = machines.get(pod["spec"].get("nodeName"))
            if machine and machine.alive and not is_daemon(pod):
                self._run_workload(pod)
        daemon_pods = self._daemon_pods()
        self._terminating = {uid: since for uid, since in self._terminating.items() if uid in _uids(daemon_pods)}
        for machine in machines.values():
            self._run_daemon(machine, daemon_pods.get(machine.name))
        if daemon_set:
            self._report(daemon_set)

    def _daemon_pods(self):
        pods = {pod["spec"].get("nodeName"): pod for pod in self.cache.list("Pod", MCO_NAMESPACE) if is_daemon(pod)}
        return {name: pod for name, pod in pods.items() if name in self.fleet.machines}

    def _scheduled(self, daemon_set):
        wanted = daemon_set["spec"]["template"]["spec"].get("nodeSelector", {}).items()
        present = [machine for machine in self.fleet.machines.values() if machine.refresh()]
        return [machine.name for machine in present if wanted <= machine.node["metadata"].get("labels", {}).items()]

    def _roll(self, daemon_set):
        pods, nodes, revision = self._daemon_pods(), self._scheduled(daemon_set), _revision(daemon_set)
        spare = _max_unavailable(daemon_set, len(nodes)) - sum(not _is_ready(pods.get(name)) for name in nodes)
        for name, pod in pods.items():
            outdated = pod["metadata"]["labels"].get(REVISION) != revision and _rolls(daemon_set)
            if _is_deleted(pod):
                continue
            if name not in nodes or (outdated and (spare > 0 or not _is_ready(pod))):
                spare -= _is_ready(pod)
                with _may_race():
                    self.api.request("DELETE", f"/api/v1/namespaces/{MCO_NAMESPACE}/pods/{pod['metadata']['name']}")
                    self._cache_now(pod)
        for name in nodes:
            if name not in pods:
                self.api.create(_daemon_pod(daemon_set, name))

    def _cache_now(self, pod):
        """An empty patch puts the pod's new state in the cache, so that the next tick counts it as unavailable."""
        self.api.patch("Pod", pod["metadata"]["name"], {}, MCO_NAMESPACE)

    def _report(self, daemon_set):
        pods, wanted = list(self._daemon_pods().values()), len(self._scheduled(daemon_set))
        ready, revision = sum(map(_is_ready, pods)), _revision(daemon_set)
        status = {
            "observedGeneration": daemon_set["metadata"]["generation"],
            "desiredNumberScheduled": wanted,
            "currentNumberScheduled": len(pods),
            "updatedNumberScheduled": sum(pod["metadata"]["labels"].get(REVISION) == revision for pod in pods),
            "numberReady": ready,
            "numberAvailable": ready,
            "numberUnavailable": max(0, wanted - ready),
        }
        if any(daemon_set.get("status", {}).get(key, 0) != value for key, value in status.items()):
            with _may_race():
                self.api.patch_status("DaemonSet", DAEMON, {"status": status}, MCO_NAMESPACE)

    def _run_workload(self, pod):
        """Starts a new pod and ends a deleted one. A status that a test has written stays."""
        if _is_deleted(pod):
            if pod["metadata"].get("deletionGracePeriodSeconds"):
                self._remove(pod)
        elif _awaits_its_start(pod):
            self._set_status(pod, ready=True)

    def _run_daemon(self, machine, pod):
        if pod is None:
            if self._had_daemon_set:
                machine.stop_daemon()
            elif machine.alive and not machine.daemon:
                machine.start_daemon({}, None)
            return
        uid, crashes = pod["metadata"]["uid"], machine.faults.daemon_crashes
        if machine.alive and _is_deleted(pod):
            self._terminate(machine, pod)
            return
        if crashes:
            machine.stop_daemon()
        elif machine.alive and machine.daemon_pod != uid:
            machine.start_daemon(environment(pod), uid)
        ready = machine.alive and not crashes
        if is_true(pod, "Ready") != ready or (machine.alive and pod["status"].get("phase") == "Pending"):
            self._set_status(pod, ready, crashes)

    def _terminate(self, machine, pod):
        """One SIGTERM, and SIGKILL at the end of the grace period."""
        uid, daemon = pod["metadata"]["uid"], machine.daemon
        if uid not in self._terminating:
            self._terminating[uid] = time.monotonic()
            if daemon:
                daemon.terminate()
        if not daemon or daemon.exited or time.monotonic() - self._terminating[uid] >= self.fleet.timing.sigkill:
            machine.stop_daemon()
            self._remove(pod)

    def _remove(self, pod):
        metadata = pod["metadata"]
        with _may_race():
            self.api.delete("Pod", metadata["name"], metadata["namespace"], preconditions={"uid": metadata["uid"]})

    def _set_status(self, pod, ready, crashes=False):
        now, metadata = timestamp(), pod["metadata"]
        state = {"waiting": {"reason": "CrashLoopBackOff"}} if crashes else {"running": {"startedAt": now}}
        common = {"ready": ready, "restartCount": 5 if crashes else 0, "imageID": "", "state": state}
        status = {
            "phase": "Running",
            "startTime": pod["status"].get("startTime", now),
            "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": now}],
            "containerStatuses": [
                {"name": c["name"], "image": c["image"], **common} for c in pod["spec"]["containers"]
            ],
        }
        patch = {"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status}
        with _may_race():
            self.api.patch_status("Pod", metadata["name"], patch, metadata["namespace"])


def _awaits_its_start(pod):
    status = pod["status"]
    only_scheduled = all(
        (item["type"], item["status"]) == ("PodScheduled", "True") for item in status.get("conditions", ())
    )
    return status.get("phase") == "Pending" and "containerStatuses" not in status and only_scheduled


def is_daemon(pod):
    return pod["metadata"]["namespace"] == MCO_NAMESPACE and pod["metadata"].get("labels", {}).get("k8s-app") == DAEMON


def environment(pod, container=DAEMON):
    found = [entry for entry in pod["spec"]["containers"] if entry["name"] == container] or pod["spec"]["containers"]
    return {variable["name"]: variable["value"] for variable in found[0].get("env", []) if "value" in variable}


@contextlib.contextmanager
def _may_race():
    """Someone else changed or deleted the object; their change brings another tick."""
    try:
        yield
    except ApiError as error:
        if error.status not in (404, 409):
            raise


def _uids(pods):
    return {pod["metadata"]["uid"] for pod in pods.values()}


def _is_deleted(pod):
    return "deletionTimestamp" in pod["metadata"]


def _is_ready(pod):
    return pod is not None and is_true(pod, "Ready") and not _is_deleted(pod)


def _revision(daemon_set):
    return hashlib.sha256(json.dumps(daemon_set["spec"]["template"], sort_keys=True).encode()).hexdigest()[:10]


def _rolls(daemon_set):
    return daemon_set["spec"]["updateStrategy"]["type"] == "RollingUpdate"


def _max_unavailable(daemon_set, nodes):
    limit = daemon_set["spec"]["updateStrategy"].get("rollingUpdate", {}).get("maxUnavailable", 1)
    return math.ceil(int(limit[:-1]) * nodes / 100) if isinstance(limit, str) else limit


def _daemon_pod(daemon_set, node):
    template = daemon_set["spec"]["template"]
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": DAEMON, "uid": daemon_set["metadata"]["uid"]}
    revision = {REVISION: _revision(daemon_set), "pod-template-generation": str(daemon_set["metadata"]["generation"])}
    metadata = {
        "generateName": f"{DAEMON}-",
        "namespace": MCO_NAMESPACE,
        "labels": {**template["metadata"]["labels"], "k8s-app": DAEMON, **revision},
        "annotations": template["metadata"].get("annotations", {}),
        "ownerReferences": [{**owner, "controller": True}],
    }
    return {"kind": "Pod", "metadata": metadata, "spec": {**template["spec"], "nodeName": node}}

"""The drain controller of 4.20: cordons, evicts and uncordons as a node's daemon asks."""

from __future__ import annotations

from ..api import ApiError, key_of
from ..kinds import KINDS, MCO_GROUP
from ..objects import annotation, dig, name_of, owners_of
from .base import SubController, SyncError

TIMED_OUT = "global timeout reached: 1m30s"


def _pending(node):
    return annotation(node, "desiredDrain") not in ("", annotation(node, "lastAppliedDrain"))


def _is_evicted_by_drain(pod):
    mirror = dig(pod, "metadata", "annotations", "kubernetes.io/config.mirror")
    return not mirror and not any(owner["kind"] == "DaemonSet" for owner in owners_of(pod))


class Drains(SubController):
    subject, source = "node", "drain_controller.go"

    def __init__(self, controller):
        super().__init__(controller)
        self._under_way = set()

    def start(self):
        for node in filter(_pending, self.cache.list("Node")):
            self.enqueue(name_of(node))

    def notice(self, kind, old, new):
        if kind == "Node" and _pending(new) and annotation(old, "desiredDrain") != annotation(new, "desiredDrain"):
            self.enqueue(name_of(new))

    def sync(self, name):
        node = self.cache.get("Node", name)
        if not _pending(node):
            return
        request = annotation(node, "desiredDrain")
        draining = request.startswith("drain-")
        if draining != dig(node, "spec", "unschedulable", default=False):
            if draining and name in self._under_way:
                self.log(f"External actor has unexpectedly uncordoned node {name}, cordoning again...")
            self.log(f"node {name}: {'cordoning' if draining else 'uncordoning'}")
            self.api.patch("Node", name, {"spec": {"unschedulable": draining or None}})
        if draining:
            self._under_way.add(name)
            self._drain(name)
        self._under_way.discard(name)
        self.log(f"node {name}: operation successful; applying completion annotation")
        self.api.patch("Node", name, {"metadata": {"annotations": {f"{MCO_GROUP}/lastAppliedDrain": request}}})

    def _drain(self, name):
        pods = [pod for pod in self.cache.list("Pod") if pod["spec"].get("nodeName") == name]
        errors = [error for error in map(self._evict, filter(_is_evicted_by_drain, pods)) if error]
        if errors:
            raise SyncError(
                f"Drain failed. Waiting 1 minute then retrying. Error message from drain: {', '.join(errors)}"
            )

    def _evict(self, pod):
        namespace, name = key_of(pod)
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": name},
            "deleteOptions": {"gracePeriodSeconds": 0},
        }
        self.log(f"evicting pod {namespace}/{name}")
        failure = f'error when evicting pods/"{name}" -n "{namespace}"'
        try:
            self.api.request("POST", KINDS["Pod"].path(name, namespace) + "/eviction", eviction)
        except ApiError as error:
            if error.status == 404:
                return None
            self.log(f"{failure} (will retry after 5s): {error.message}", "E")
            return f"{failure}: {TIMED_OUT}"
        if dig(self.api.get("Pod", name, namespace), "metadata", "uid") == pod["metadata"]["uid"]:
            return f'error when waiting for pod "{name}" in namespace "{namespace}" to terminate: {TIMED_OUT}'
        return None

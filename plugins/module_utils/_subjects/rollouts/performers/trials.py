"""Follows one node from its instruction until it has proved itself."""

from __future__ import annotations

import time
from collections.abc import Collection

from ...._base.text import duration, listing
from ...._engine.run import Run, Waiting
from ...._kube import kinds
from ...._kube.api import Api, ApiError
from ...._kube.objects import KubeObject, Ref
from ...._mco.daemon.drain import drain_requested
from ...._mco.daemon.progress import step_of
from ...._mco.pools import PausedFor
from ...._mco.snapshot import Snapshot
from ...nodes.performers.context import phase_of
from ..troubles import Trouble


class Stopped(Waiting):
    """The rollout cannot go on."""

    def __init__(self, trouble: Trouble) -> None:
        super().__init__(PausedFor.FAILURE if trouble.blames_change else PausedFor.OBSTACLE, trouble.words)
        self.trouble = trouble


def ready_daemon_sets(api: Api, node: str) -> list[str]:
    """The DaemonSets that have a ready pod on the node, as namespace/name."""
    pods = map(KubeObject, api.items(kinds.POD, fieldSelector=f"spec.nodeName={node}"))
    owners = (pod.owner(kinds.DAEMON_SET) for pod in pods if pod.is_true("Ready") and not pod.deleting)
    return sorted({f"{owner.namespace}/{owner.name}" for owner in owners if owner})


class Trial:
    def __init__(self, run: Run, name: str, soak: int, daemon_sets: Collection[str]) -> None:
        self.run, self.name, self.soak, self.daemon_sets = run, name, soak, daemon_sets
        self._started = time.monotonic()
        # When the node was first seen Done and Ready, and since when its pods have been ready too.
        self._arrived: float | None = None
        self._healthy: float | None = None

    def unmet(self, snapshot: Snapshot, target: str) -> str:
        """What the node has yet to do, or "" once it has passed. It raises Stopped if it never will."""
        node, now, options = snapshot.nodes.get(self.name), time.monotonic(), self.run.options
        if node is None:
            raise self._stopped("has been deleted in its update, as a MachineHealthCheck does to a node that is down")
        if not (node.at_rest and node.current == target):
            if self._arrived:
                raise self._stopped(f"did not stay Done and Ready after its update: {phase_of(node)}")
            if now - self._started >= options.timeout:
                late = f"is not back after {duration(now - self._started)}: {phase_of(node)}"
                raise self._stopped(late, blames_change=not (node.ready and drain_requested(node)))
            return f"{self.name} is {step_of(snapshot, node)}"
        self._arrived = self._arrived or now
        if missing := self._missing_pods():
            self._healthy = None
            if now - self._arrived >= self.soak + options.settle_timeout:
                raise self._stopped(f"is back, but the pods of the DaemonSets {listing(missing)} are not")
            return f"{self.name} has no ready pod of {listing(missing, 3)}"
        self._healthy = self._healthy or now
        left = self.soak - (now - self._healthy)
        return f"{self.name} is soaking for {duration(self.soak)}" if left > 0 else ""

    def _missing_pods(self) -> list[str]:
        ready = ready_daemon_sets(self.run.api, self.name) if self.daemon_sets else []
        return [name for name in self.daemon_sets if name not in ready and self._exists(name)]

    def _exists(self, daemon_set: str) -> bool:
        namespace, _, name = daemon_set.partition("/")
        try:
            return self.run.api.get(kinds.DAEMON_SET.path(name, namespace)) is not None
        except ApiError as error:
            if error.status != 403:
                raise
        return True

    def _stopped(self, what: str, blames_change: bool = True) -> Stopped:
        node = Ref(kinds.NODE.name, self.name)
        return Stopped(Trouble(self.name, f"{self.name} {what}", objects=(node,), blames_change=blames_change))

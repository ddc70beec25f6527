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
from ...._mco.nodes import Node
from ...._mco.pools import PausedFor
from ...._mco.snapshot import Snapshot
from ...._mco.topology import unhealthy_members
from ...nodes.performers.context import phase_of
from ..troubles import Trouble

_FLAP_SECONDS = 60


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
    def __init__(self, run: Run, name: str, soak: int, daemon_sets: Collection[str], is_canary: bool) -> None:
        self.run, self.name, self.soak, self.daemon_sets, self.is_canary = run, name, soak, daemon_sets, is_canary
        # The drain and what follows it each have mco_timeout.
        self._started, self._draining = time.monotonic(), False
        # When the node was first and last seen Done and Ready, and since when all has been well with it.
        self._arrived: float | None = None
        self._last_up = 0.0
        self._healthy: float | None = None

    def unmet(self, snapshot: Snapshot, target: str) -> str:
        """What the node has yet to do, or "" once it has passed. It raises Stopped if it never will."""
        node, now = snapshot.nodes.get(self.name), time.monotonic()
        if node is None:
            # An autoscaler deletes nodes too, so only a canary's loss counts against the change.
            gone = "has been deleted in its update, as a MachineHealthCheck does to a node that is down"
            raise self._stopped(gone, blames_change=self.is_canary)
        if not (node.at_rest and node.current == target):
            self._healthy = None
            return self._on_its_way(snapshot, node, now)
        self._arrived, self._last_up = self._arrived or now, now
        if lacking := self._lacking(snapshot, node):
            self._healthy = None
            if now - self._arrived >= self.soak + self.run.options.settle_timeout:
                raise self._stopped(f"is back, but {lacking}")
            return f"{self.name} is back, but {lacking}"
        self._healthy = self._healthy or now
        return f"{self.name} is soaking for {duration(self.soak)}" if now - self._healthy < self.soak else ""

    def _on_its_way(self, snapshot: Snapshot, node: Node, now: float) -> str:
        options = self.run.options
        if self._arrived:
            # A node may be NotReady once more just after its boot. Its soak then begins again.
            is_down = now - self._last_up >= min(_FLAP_SECONDS, options.stuck_after)
            if is_down or now - self._arrived >= self.soak + options.settle_timeout:
                raise self._stopped(f"did not stay Done and Ready after its update: {phase_of(node)}")
            return phase_of(node)
        draining = node.ready and drain_requested(node)
        if self._draining and not draining:
            self._started = now
        self._draining = draining
        if now - self._started >= options.timeout:
            late = f"is not back after {duration(now - self._started)}: {phase_of(node)}"
            raise self._stopped(late, blames_change=not draining)
        return f"{self.name} is {step_of(snapshot, node)}"

    def _lacking(self, snapshot: Snapshot, node: Node) -> str:
        if node.control_plane and (down := unhealthy_members(snapshot)):
            return f"etcd lacks its member on {listing(sorted(down))}"
        missing = self._missing_pods()
        return f"the pods of the DaemonSets {listing(missing)} are not" if missing else ""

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

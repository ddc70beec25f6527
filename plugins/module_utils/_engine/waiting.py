"""Waits until a change is rendered and rolled out, and stops early where it cannot be. It only reads."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from .._base.errors import InputError, UnstickError, WaitTimeout
from .._base.options import Options
from .._base.text import duration, listing
from .._diagnosis.diagnose import Judge
from .._diagnosis.findings import Diagnosis, Finding, Severity
from .._kube import kinds
from .._mco.daemon.progress import rollout_pending
from .._mco.pools import Pool
from .._mco.render.change_progress import not_applied, not_rendered, pools_reached, refusals
from .._mco.render.manifests import Manifest
from .._mco.snapshot import Snapshot
from .rollout import rollout_progress
from .watcher import Watcher

_NUDGE = "a controller that missed the change renders at the pool's next event, such as a new annotation"


class Stuck(UnstickError):
    """Waiting longer would not help."""


@dataclass
class PoolWait:
    watcher: Watcher
    judge: Judge
    change: Sequence[Manifest] = ()
    rollout: bool = True
    # Seconds that an obstacle has to last: daemons retry, and conditions outlive their causes.
    grace: float = 0
    # As they were last seen.
    snapshot: Snapshot | None = None
    pools: list[Pool] = field(default_factory=list)
    # The critical findings that stood in the change's way.
    blocking: list[Finding] = field(default_factory=list)
    _obstacles: dict[str, float] = field(default_factory=dict)
    _unrendered_since: float | None = None
    # For each pool, when its number of pending nodes was first seen and when it last changed.
    _pace: dict[str, list[tuple[float, int]]] = field(default_factory=dict)

    @property
    def options(self) -> Options:
        return self.judge.options

    def run(self) -> None:
        self.watcher.wait("the rollout" if self.rollout else "the rendering", self._unmet, self.options.timeout)

    def _unmet(self, snapshot: Snapshot) -> list[str]:
        self.snapshot, self.blocking = snapshot, []
        unapplied = not_applied(snapshot, self.change)
        if unapplied:
            return self._within_settle_timeout(unapplied, "the change has not been applied")
        self.pools = self._pools(snapshot)
        lag = {pool.name: not_rendered(snapshot, pool, self.change) for pool in self.pools}
        unrendered = list(dict.fromkeys(reasons[0] for reasons in lag.values() if reasons))
        rendered = [pool for pool in self.pools if not lag[pool.name] and self.rollout]
        behind = {pool.name: progress for pool in rendered if (progress := self._progress(snapshot, pool))}
        obstacles = refusals(snapshot, self.pools, self.change)
        obstacles += [f"pool {pool.name} is paused" for pool in rendered if _held_by_pause(snapshot, pool)]
        if unrendered or behind:
            lagging = [name for name, reasons in lag.items() if reasons]
            self.blocking = _critical(self.judge(snapshot), lagging, list(behind))
            obstacles += [finding.id for finding in self.blocking]
        self._stop_at_lasting(obstacles)
        return [*obstacles, *self._within_settle_timeout(unrendered, _NUDGE), *behind.values()]

    def _pools(self, snapshot: Snapshot) -> list[Pool]:
        unknown = [name for name in self.options.pools if name not in snapshot.pools]
        if unknown or not snapshot.pools:
            there = listing(snapshot.pools, 20) or "none"
            raise InputError(f"there is no pool {listing(unknown) or 'to wait for'}; the cluster has {there}")
        return [snapshot.pools[name] for name in self.options.pools] or pools_reached(snapshot, self.change)

    def _within_settle_timeout(self, reasons: list[str], hint: str) -> list[str]:
        now = time.monotonic()
        self._unrendered_since = (self._unrendered_since or now) if reasons else None
        if self._unrendered_since and now - self._unrendered_since >= self.options.settle_timeout:
            raise WaitTimeout(f"after {duration(now - self._unrendered_since)}, {listing(reasons, 3)} ({hint})")
        return reasons

    def _stop_at_lasting(self, obstacles: list[str]) -> None:
        now = time.monotonic()
        self._obstacles = {text: self._obstacles.get(text, now) for text in obstacles}
        lasting = [text for text, since in self._obstacles.items() if now - since >= self.grace]
        if lasting:
            raise Stuck(f"the change cannot finish: {'; '.join(lasting[:3])}")

    def _progress(self, snapshot: Snapshot, pool: Pool) -> str:
        pending = len(rollout_pending(snapshot, pool))
        marks = self._pace.setdefault(pool.target, [(time.monotonic(), pending)])
        if pending != marks[-1][1]:
            marks[1:] = [(time.monotonic(), pending)]
        progress = rollout_progress(snapshot, pool)
        if not progress:
            return _status_lag(snapshot, pool)
        (started, first), (latest, left) = marks[0], marks[-1]
        return progress + (
            f", about {duration((latest - started) / (first - left) * left)} left" if first > left > 0 else ""
        )


def _held_by_pause(snapshot: Snapshot, pool: Pool) -> bool:
    """Whether a pause keeps the change from some node.

    A node that already has its instruction finishes, pause or not.
    """
    return pool.paused and any(node.desired != pool.target for node in rollout_pending(snapshot, pool))


def _status_lag(snapshot: Snapshot, pool: Pool) -> str:
    """The tasks that follow a wait often read the pool's status. A cordon holds that back for good."""
    nodes = snapshot.nodes_of(pool)
    if pool.current == pool.target or pool.paused or any(node.cordoned for node in nodes):
        return ""
    down = [node.name for node in nodes if not node.ready]
    return f"{listing(down)} not Ready yet" if down else f"pool {pool.name} does not say Updated yet"


def _critical(diagnosis: Diagnosis, unrendered: list[str], behind: list[str]) -> list[Finding]:
    """The critical findings that stand in the change's way.

    Until the change is rendered, a node's trouble is no obstacle: the change may be its cure.
    """
    found = []
    for finding in diagnosis.findings:
        pools = behind if finding.names(kinds.NODE.name) else [*unrendered, *behind]
        if (
            finding.severity == Severity.CRITICAL
            and not finding.ignored
            and pools
            and set(finding.pools or pools) & set(pools)
        ):
            found.append(finding)
    return found

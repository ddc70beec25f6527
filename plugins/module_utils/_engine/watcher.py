"""Reads a cluster again and again, and waits for states. It writes nothing."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Callable

from .._base.errors import WaitTimeout
from .._base.text import duration
from .._kube.api import Api, ApiError
from .._mco.daemon.messages import hides_its_cause
from .._mco.pools import PAUSED_BY, PAUSED_FOR, PausedFor, Pool
from .._mco.snapshot import Snapshot
from .._planning.steps import with_value
from .._sources.live import read_whole_cluster, with_logs
from .update_timer import UpdateTimer

_FIRST_PAUSE, LONGEST_PAUSE = 0.3, 10.0
_REMIND_SECONDS = 30
REASON = ["metadata", "annotations", PAUSED_FOR]
# A restarting API server denies requests for a moment, until its authorizer has caught up.
_DENIALS_TOLERATED = 2


class Watcher:
    def __init__(self, api: Api, show: Callable[[str], None], owns: Callable[[str], bool] = lambda run: False) -> None:
        """`owns` tells, by its id, a waiting rollout that this run takes up. Its pauses are then seen as ours."""
        self.api = api
        self.show = show
        self.owns = owns
        self.timer = UpdateTimer()
        self._latest: Snapshot | None = None
        # The boot ids that each node has reported.
        self._boots: dict[str, set[str]] = {}

    def read(self, bodies: Iterable[str] = ()) -> Snapshot:
        """The cluster now, whole, or an error."""
        self._latest = read_whole_cluster(self.api, bodies, self._latest)
        # The plan must be the one that a health check makes, which has such a cause from the log.
        if any(node.degraded and hides_its_cause(node.reason) for node in self._latest.nodes.values()):
            self._latest = with_logs(self.api, self._latest)
        for node in self._latest.nodes.values():
            if node.boot_id:
                self._boots.setdefault(node.name, set()).add(node.boot_id)
        self.timer.observe(self._latest)
        taken_up = [with_value(pool.raw, REASON, PausedFor.ROLLOUT.value) for pool in self._taken_up()]
        return self._latest.changed(taken_up) if taken_up else self._latest

    def as_others_see(self, snapshot: Snapshot) -> Snapshot:
        """The last read, in which a waiting rollout is still waiting."""
        pools = [pool.raw for pool in self._taken_up()]
        return snapshot.changed(pools) if pools else snapshot

    def is_ours(self, pool: Pool) -> bool:
        """Whether the pool's pause is that of a waiting rollout which this run takes up."""
        return bool(pool.paused_for and pool.paused_for.rollout_waits and self.owns(pool.pause_mark(PAUSED_BY)))

    def _taken_up(self) -> list[Pool]:
        return list(filter(self.is_ours, self._latest.pools.values())) if self._latest else []

    def reboots_of(self, name: str) -> int:
        """How often the node was seen to come up anew."""
        return max(0, len(self._boots.get(name, ())) - 1)

    def wait(self, goal: str, unmet: Callable[[Snapshot], list[str]], timeout: float) -> Snapshot:
        """Poll until `unmet` names nothing, showing progress. An API outage only uses up time."""
        started = shown_at = time.monotonic()
        shown, denials = "", 0
        while True:
            read_at = time.monotonic()
            try:
                snapshot = self.read()
                denials, missing = 0, unmet(snapshot)
                if not missing:
                    return snapshot
            except ApiError as error:
                denials += not error.transient
                if denials > _DENIALS_TOLERATED:
                    raise
                missing = [str(error)]
            now = time.monotonic()
            state = "; ".join(missing[:3]) + ("; ..." if missing[3:] else "")
            if now - started >= timeout:
                raise WaitTimeout(f"gave up after {duration(now - started)} waiting for {goal}: {state}")
            if now - started > 2 and (state != shown or now - shown_at > _REMIND_SECONDS):
                self.show(f"[{duration(now - started)}] waiting for {goal}: {state}")
                shown, shown_at = state, now
            # Quick at first, and never more than half the time spent reading.
            pause = min(LONGEST_PAUSE, max(_FIRST_PAUSE, (now - started) / 10, now - read_at))
            time.sleep(min(pause, started + timeout - now))

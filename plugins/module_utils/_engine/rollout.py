"""Waits for the rollouts that a run started or released, for as long as they can get anywhere."""

from __future__ import annotations

import time
from collections.abc import Collection

from .._base.errors import WaitTimeout
from .._diagnosis.findings import Diagnosis, Finding, Severity, Trait
from .._kube import kinds
from .._mco.pools import Pool
from .._mco.snapshot import Snapshot
from .run import Run
from .window import is_too_late, rolling_pools

# A pool's status trails its nodes by a few seconds.
_GRACE_SECONDS = 3
_STATUS_SECONDS = 30
_REPORTERS = (kinds.POOL.name, kinds.CLUSTER_OPERATOR.name)


def symptoms_of(diagnosis: Diagnosis, cured: Collection[str]) -> set[str]:
    """The ids of the findings that will go away unaided, now that these are cured."""
    clearing = [finding for finding in diagnosis.findings if Trait.CLEARS_ON_RETRY in finding.traits]
    return {finding.id for finding in clearing if any(cause in cured for cause in finding.caused_by)}


def wait_for_rollout(run: Run, pools: Collection[str], clearing: Collection[str], timeout: float) -> bool:
    """Waits for the pools' rollouts.

    Ends once each pool is updated or stuck, or the time is up. Returns whether nodes moved and then came to rest.
    """
    started = moving_at = time.monotonic()
    waited, limited = False, pools if run.options.finish_by else ()

    def unmet(snapshot: Snapshot) -> list[str]:
        nonlocal moving_at, waited
        if any(is_too_late(run, snapshot, pool) for pool in rolling_pools(run, snapshot, limited)):
            return []
        patient = time.monotonic() - started < run.options.settle_timeout
        critical = [item for item in run.judge(snapshot).findings if item.severity == Severity.CRITICAL]
        fading = [item for item in critical if patient and _fades(item, clearing, critical)]
        stuck = {name for item in critical if item not in fading and not item.ignored for name in item.pools}
        ours = [pool for pool in snapshot.pools.values() if pool.name in pools and not pool.paused]
        behind = {pool.name: progress for pool in ours if (progress := rollout_progress(snapshot, pool))}
        moving = [progress for name, progress in behind.items() if name not in stuck]
        moving += [f"{item.id} should clear at the next retry" for item in fading if item.id in clearing]
        if moving:
            moving_at, waited = time.monotonic(), True
            return moving
        quiet = time.monotonic() - moving_at
        # A finding that names no other culprit may trail as much as the status that it repeats.
        explained = {name for item in critical if item.objects[0].kind not in _REPORTERS for name in item.pools}
        trailing = [
            f"pool {pool.name} does not say Updated yet"
            for pool in ours
            if _status_trails(snapshot, pool, pool.name in explained)
        ]
        return (list(behind.values()) if quiet < _GRACE_SECONDS else []) or (
            trailing if quiet < _STATUS_SECONDS else []
        )

    try:
        run.watcher.wait("the rollout", unmet, timeout)
    except WaitTimeout as error:
        run.show(str(error))
        return False
    return waited


def rollout_progress(snapshot: Snapshot, pool: Pool) -> str:
    """How far the pool's nodes are, by their annotations; empty once all are done and on the target."""
    nodes = snapshot.nodes_of(pool)
    behind = [
        node
        for node in nodes
        if not node.done or node.current != pool.target or node.desired_drain != node.applied_drain
    ]
    if not behind:
        return ""
    active = next((node for node in behind if not node.done), None)
    phase = "" if not active else active.state if active.ready else "rebooting"
    return f"{pool.name} {len(nodes) - len(behind)}/{len(nodes)}" + (f" ({active.name} {phase})" if active else "")


def _fades(finding: Finding, clearing: Collection[str], critical: list[Finding]) -> bool:
    """Whether it clears on a retry, or is only the consequence of findings that do."""
    causes = [other.id for other in critical if other.id in finding.caused_by]
    return all(cause in clearing for cause in causes) and (finding.id in clearing or bool(causes))


def _status_trails(snapshot: Snapshot, pool: Pool, explained: bool) -> bool:
    nodes = snapshot.nodes_of(pool)
    finished = not rollout_progress(snapshot, pool) and not any(node.unavailable for node in nodes)
    lagging = not explained and (pool.is_true("RenderDegraded") or pool.is_true("Degraded"))
    return finished and (pool.current != pool.target or pool.is_true("NodeDegraded") or lagging)

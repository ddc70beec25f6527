"""The report's account of a rollout."""

from __future__ import annotations

from collections.abc import Sequence

from .._kube import kinds
from .._mco.pools import PausedFor
from .._mco.render.forecast import nodes_to_update
from .._mco.render.manifests import Manifest
from .._mco.runs import marked_pools, runs_in_order
from .._mco.snapshot import Snapshot
from .._subjects.rollouts.steps import Progress, RollOut
from .._subjects.rollouts.troubles import Trouble
from .preflight import left_out_json
from .report_types import RolloutFailureJson, RolloutState, StagingJson


def rollout_json(
    state: RolloutState, snapshot: Snapshot, run_id: str, progress: Progress, left_out: Sequence[tuple[Manifest, str]]
) -> StagingJson:
    pools = marked_pools(snapshot).get(run_id, [])
    reason = runs_in_order(snapshot).get(run_id)
    return {
        "state": state,
        "run_id": run_id,
        "paused_pools": [pool.name for pool in pools if pool.paused],
        "canaries": progress.canaries,
        "at_gate": progress.at_gate if reason is PausedFor.GATE else "",
        "moved": list(progress.moved),
        "passed": progress.passed,
        "left": [node.name for pool in pools for node in nodes_to_update(snapshot, pool)],
        "not_applied": [left_out_json(item, why) for item, why in left_out],
    }


def failure_json(step: RollOut, trouble: Trouble, taken_back_by: str) -> RolloutFailureJson:
    """The culprits are the change's objects: those that the trouble names, or else all of them."""
    named = [name for name in map(str, trouble.objects) if name in step.objects]
    return {
        "why": trouble.words,
        "nodes": [ref.name for ref in trouble.objects if ref.kind == kinds.NODE.name],
        "culprits": (named or step.objects) if trouble.blames_change else [],
        "finding": trouble.finding,
        "taken_back_by": taken_back_by,
    }

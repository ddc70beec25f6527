"""What `undo` adds for a rollout that did not finish: it brings back the nodes that the change took down."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._kube import kinds
from ..._planning.repair import PlanInput, Repair
from ..._planning.run_record import RunRecord
from ..nodes.force_steps import Revive
from ..nodes.repairs import plan_recovery
from .steps import Progress, RollOut


def plan_revivals(record: RunRecord, given: PlanInput) -> Iterator[Repair]:
    """Only for the nodes that the rollout moved. A node that works follows its pool's target back by itself."""
    cut_short = [done for done in record.recorded if isinstance(done.step, RollOut) and not done.certain]
    moved = {name for done in cut_short for name in Progress.of(done.notes).carriers(given.snapshot)}
    snapshot = given.snapshot
    findings = tuple(item for item in given.diagnosis.findings if not moved.isdisjoint(item.names(kinds.NODE.name)))
    repairs = plan_recovery(given._replace(diagnosis=replace(given.diagnosis, findings=findings)))
    planned = [repair for repair in repairs if repair.nodes and moved.issuperset(repair.nodes)]
    yield from planned
    # No rule blames an update for a node that went down after it was Done.
    for name in sorted(moved.intersection(snapshot.nodes).difference(*(repair.nodes for repair in planned))):
        node, pool = snapshot.nodes[name], snapshot.pool_of(snapshot.nodes[name])
        if pool and node.done and not node.ready and node.current != pool.target:
            yield Revive(node.ref).repair(given)

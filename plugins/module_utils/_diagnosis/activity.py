"""Says what a cluster is busy with. One that is busy with anything is not called healthy yet."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.text import count
from .._mco.builds import current_build, is_running
from .._mco.daemon.messages import MessageKind, classify, quote
from .._mco.daemon.progress import rollout_pending, step_of
from .._mco.pools import Pool
from .._mco.snapshot import Snapshot
from .node_findings import grouped, names_that


def activities(snapshot: Snapshot) -> Iterator[str]:
    moving = snapshot.operator.condition_if("Progressing") if snapshot.operator else None
    if moving:
        yield f"the machine-config operator is at work: {quote(moving.message) or 'it gives no reason'}"
    refusals = (pool.condition_if("RenderDegraded") for pool in snapshot.pools.values())
    if any(found and classify(found.message).kind == MessageKind.STALE_SOURCE for found in refusals):
        yield "the controller has yet to write the generated configs anew, as at the start of an upgrade"
    for pool in snapshot.pools.values():
        yield from _of_pool(snapshot, pool)


def _of_pool(snapshot: Snapshot, pool: Pool) -> Iterator[str]:
    nodes = snapshot.nodes_of(pool)
    if not pool.target and (snapshot.live or not pool.current):
        yield f"pool {pool.name} waits for its first rendered config"
    if joining := [node for node in nodes if not node.current]:
        yield f"{names_that(joining, 'is', 'are')} joining pool {pool.name}"
    build = current_build(snapshot, pool)
    if build and is_running(build):
        yield f"{build.ref} is building the image of pool {pool.name}"
    updating, behind = [node for node in nodes if node.updating], rollout_pending(snapshot, pool)
    if updating or (behind and not pool.paused) or pool.paused_for:
        steps = grouped((step_of(snapshot, node), node) for node in updating)
        told = "".join(f"; {names_that(group, 'is', 'are')} {step}" for step, group in steps)
        done = len(nodes) - len(behind) - len(joining)
        yield f"pool {pool.name} has {done} of {count(len(nodes), 'node')} on {pool.target}{told}"

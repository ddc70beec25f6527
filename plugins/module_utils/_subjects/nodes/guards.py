"""When a node must be left alone. The plan asks these guards, and so does each step again, on a fresh read."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from ..._base.options import Options
from ..._base.text import listing
from ..._kube.objects import dig_text
from ..._mco import topology
from ..._mco.daemon.drain import (
    Blocker,
    drain_blockers,
    drain_requested,
    uncordon_requested,
    workloads,
)
from ..._mco.daemon.messages import MessageKind
from ..._mco.daemon.mid_update import MidUpdate, mid_update
from ..._mco.daemon.node_states import complaint, has_no_slot, installing, is_stuck, slot_holders
from ..._mco.daemon.progress import making_progress
from ..._mco.machine_configs import MachineConfig
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from ..._mco.render.forecast import nodes_to_update
from ..._mco.render.reconciling import unreconcilable_reason
from ..._mco.render.rendering import render_lag, sources_of
from ..._mco.snapshot import Snapshot, remembered
from ..._planning.gate import objection, target_hold
from ..._planning.repair import Hold, PlanInput
from ..drains.remedies import how_to_free
from ..drains.rules import stuck_in_drain

KERNEL_ARGUMENTS_BY_HAND = "it lacks kernel arguments, which recover_nodes adds once its daemon reports that"


def is_bad(given: PlanInput, config: str) -> bool:
    return bool(objection(given.snapshot, given.judge, config))


def released_by(given: PlanInput, node: Node, pool: Pool) -> tuple[str, ...]:
    """The nodes that the controller updates once this one gives up its slot."""
    holders, waiting = _held_up(given.snapshot, pool, given.options)
    return waiting if node.name in holders else ()


@remembered
def _held_up(snapshot: Snapshot, pool: Pool, options: Options) -> tuple[set[str], tuple[str, ...]]:
    holders = slot_holders(snapshot, pool, options)
    if pool.paused or not has_no_slot(snapshot, pool, holders):
        return set(), ()
    return {node.name for node in holders}, tuple(node.name for node in nodes_to_update(snapshot, pool))


def node_holds(given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
    """What forbids every repair of this node."""
    snapshot, options = given.snapshot, given.options
    if installing(pool):
        yield Hold(f"pool {pool.name} is still being installed: correct the install manifests, or reinstall")
    elif stuck_in_drain(snapshot, node, options):
        yield Hold(blocked_drain(node, drain_blockers(snapshot, [node])))
    elif node.updating and not is_stuck(snapshot, node, options):
        yield Hold(f"{node.name} is being updated: let it finish", "mco_stuck_after")
    elif node.ready and drain_requested(node):
        yield Hold(f"the controller has yet to finish {node.desired_drain} on {node.name}, and would undo any uncordon")
    elif node.ready and uncordon_requested(node):
        yield Hold(f"the controller has not carried out {node.desired_drain} on {node.name}: mend the controller")


def down_holds(node: Node) -> Iterator[Hold]:
    if not node.ready:
        yield Hold(f"{node.name} is NotReady, so no daemon would follow up: bring it back first, as revive_node can")


def mid_update_holds(node: Node) -> Iterator[Hold]:
    """The hold for a step that writes to the disk, or vouches for it."""
    if how := mid_update(node):
        yield Hold(f"{node.name} {how}, so its disk is the daemon's: let that end, or mend what makes it fail")


def kernel_argument_holds(snapshot: Snapshot, node: Node) -> Iterator[Hold]:
    if node.degraded and complaint(snapshot, node).kind == MessageKind.KERNEL_ARGUMENTS:
        yield Hold(KERNEL_ARGUMENTS_BY_HAND)


def pause_holds(pool: Pool) -> Iterator[Hold]:
    if pool.paused and not pool.paused_by_run:
        yield Hold(f"pool {pool.name} is paused, and a daemon would not mind that: ask whoever paused it")


def target_holds(given: PlanInput, pool: Pool) -> Iterator[Hold]:
    """The holds for sending a node to its pool's target.

    Empty for a verified target: it exists, is the merge of its sources, and nothing is known against it.
    """
    snapshot = given.snapshot
    # A dump seldom has the contents to tell, and the run asks again.
    lag = render_lag(snapshot, pool) if snapshot.live and sources_of(snapshot, pool) else []
    if bad := target_hold(snapshot, given.judge, pool):
        yield bad
    elif pool.is_true("RenderDegraded"):
        yield Hold(f"its cause comes first: pool {pool.name} cannot render")
    elif snapshot.live and not snapshot.body_of(pool.target):
        yield Hold(f"the target of pool {pool.name} does not exist; the controller creates it again by itself")
    elif lag:
        yield Hold(f"the target of pool {pool.name} has not settled: {lag[0]}")


def update_holds(given: PlanInput, node: Node, pool: Pool, destination: str) -> Iterator[Hold]:
    """What forbids setting off an update of this node now."""
    snapshot = given.snapshot
    old, new = snapshot.body_of(node.disk_config), snapshot.body_of(destination)
    refusal = _refusal(snapshot, old, new) if old and new else ""
    if destination != pool.target and (why := objection(snapshot, given.judge, destination)):
        yield Hold(f"its cause comes first: {node.name} would go on to {destination}, a bad config: {why}")
    elif destination == pool.target and (bad := target_hold(snapshot, given.judge, pool)):
        yield bad
    if refusal:
        yield Hold(f"the daemon would refuse to go from {node.disk_config} to {destination}: {refusal}")
    taken_for_drained = node.applied_drain == f"drain-{destination}" and topology.drains_nodes(snapshot)
    if taken_for_drained and (not node.cordoned or workloads(snapshot, node)):
        yield Hold(
            f"the daemon takes {node.name} for drained, and would reboot it with its workloads running: run "
            f"`oc adm drain {shlex.quote(node.name)} --ignore-daemonsets --delete-emptydir-data` first"
        )
    yield from _capacity_holds(given, node, pool)


@remembered
def _refusal(snapshot: Snapshot, old: MachineConfig, new: MachineConfig) -> str:
    return unreconcilable_reason(snapshot, old, new)


def _capacity_holds(given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
    """The holds for taking one more node out of service.

    A node that is out of service already costs nothing more. One that is only Degraded still serves.
    """
    snapshot, members = given.snapshot, given.snapshot.nodes_of(pool)
    out = _all_out_of_service(snapshot, pool)
    if not _out_of_service(node) and len(out) >= pool.max_unavailable(len(members)):
        yield Hold(f"pool {pool.name} may have no further node unavailable beside {listing(out)}")
    peers = [other for other in topology.control_plane(snapshot) if node.control_plane and other is not node]
    busy = [other.name for other in peers if making_progress(snapshot, other, given.options.stuck_after)]
    if node.ready and mid_update(node) != MidUpdate.RETRYING_OS:
        # Such a node reboots the moment that its pull succeeds.
        busy += [other.name for other in peers if mid_update(other) == MidUpdate.RETRYING_OS]
    if busy:
        yield Hold(f"control-plane nodes go one at a time, and {listing(busy)} is being updated")


@remembered
def _all_out_of_service(snapshot: Snapshot, pool: Pool) -> list[str]:
    return [node.name for node in snapshot.nodes_of(pool) if _out_of_service(node)]


def _out_of_service(node: Node) -> bool:
    return not node.ready or node.cordoned or node.updating


def blocked_drain(node: Node, blockers: Sequence[Blocker]) -> str:
    pods = "; ".join(f"{item.pod.ref} of {workload_of(item)} {item.why}" for item in blockers[:3])
    return (
        f"the drain of {node.name} is blocked, and nothing is evicted by force"
        + (f": {pods}" if pods else "")
        + f". {how_to_free(blockers).removesuffix('.')}"
    )


def workload_of(blocker: Blocker) -> str:
    owners = (f"{dig_text(owner, 'kind')}/{dig_text(owner, 'name')}" for owner in blocker.pod.owners)
    return listing(owners) or "no owner"


def reboot_notes(node: Node) -> list[str]:
    """What a repair that reboots this node needs, or risks."""
    notes = [] if node.ready else [f"it needs SSH to {node.name}: see mco_ssh_config and mco_ssh_args"]
    if node.machine:
        notes.append("a MachineHealthCheck that covers the node may delete it while it is NotReady: pause that first")
    return notes

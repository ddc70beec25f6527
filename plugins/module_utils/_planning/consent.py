"""What holds any repair back, whatever it does: the kind of cluster, the control plane, the scope and the budget."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.options import Options
from .._base.text import count, listing
from .._mco import topology
from .._mco.snapshot import Snapshot
from .budget import RebootBudget
from .repair import Cost, Hold, Stage

MAX_REBOOTS, ALLOW_CONTROL_PLANE = "mco_max_reboots", "mco_allow_control_plane"
ALLOW_DOWNTIME = "mco_allow_downtime"
OPTED_OUT = "this cluster has opted out of repairs: mco_allow_repairs is false"


def consent_holds(cost: Cost, snapshot: Snapshot, options: Options, budget: RebootBudget) -> tuple[Hold, ...]:
    """The holds for a cost that lacks consent. `budget` is what the run has spent before this repair."""
    if not options.allow_repairs:
        return (Hold(OPTED_OUT),)
    holds = [*_cluster_holds(cost, snapshot, options), *_scope_holds(cost, snapshot, options)]
    masters = control_plane_nodes(cost, snapshot)
    if masters and not options.allow_control_plane:
        holds.append(Hold(f"it disrupts the control plane: {listing(masters)}", ALLOW_CONTROL_PLANE, (True,)))
    needed = budget.after(snapshot, cost.reboots).spent
    if needed > max(options.max_reboots, budget.spent):
        reason = f"it takes this run to {count(needed, 'reboot')}, and {options.max_reboots} may be caused"
        holds.append(Hold(reason, MAX_REBOOTS, (needed,)))
    return tuple(holds)


def control_plane_nodes(cost: Cost, snapshot: Snapshot) -> list[str]:
    touched = {*cost.reboots, *cost.nodes}
    return [node.name for node in topology.control_plane(snapshot) if node.name in touched]


def _cluster_holds(cost: Cost, snapshot: Snapshot, options: Options) -> Iterator[Hold]:
    service = topology.run_by_others(snapshot)
    if service:
        yield Hold(f"{service} clusters are only diagnosed: give this report to the service's support")
    layered = [
        name for name, pool in snapshot.pools.items() if name in cost.pools and topology.is_layered(snapshot, pool)
    ]
    if layered:
        yield Hold(f"pools with on-cluster layering are only diagnosed: {listing(layered)}")
    members = {node.name for node in topology.control_plane(snapshot)}
    if topology.has_small_control_plane(snapshot) and not members.isdisjoint(cost.reboots):
        yield from _downtime_holds(cost, snapshot, options)
        return
    released = set(cost.reboots) - set(cost.nodes) if cost.stage != Stage.CONFIG else set(cost.reboots)
    at_stake = _at_stake(cost, snapshot)
    risk = topology.quorum_risk(snapshot, at_stake) or topology.rollout_quorum_risk(snapshot, released)
    if risk:
        yield Hold(risk)


def _downtime_holds(cost: Cost, snapshot: Snapshot, options: Options) -> Iterator[Hold]:
    """A small control plane has no member to spare by design. That is no reason to lose its last one as well."""
    members = topology.control_plane(snapshot)
    rebooted = [node.name for node in members if node.name in cost.reboots and node.name not in cost.stay_up]
    down = [node.name for node in members if not node.ready]
    if down and set(rebooted) - set(down):
        yield Hold(f"it reboots {listing(rebooted)} while {listing(down)} is down: bring that back first")
    elif rebooted and not options.allow_downtime:
        warning = (
            f"this causes downtime: the API is away while {listing(rebooted)} reboots, and so is all that runs there"
        )
        reason = "it reboots a single-node or two-node control plane, and so the API"
        yield Hold(reason, ALLOW_DOWNTIME, (True,), warning=warning)


def _at_stake(cost: Cost, snapshot: Snapshot) -> list[str]:
    """The written nodes that could go down.

    An uncordon takes no member down. A small control plane never has one to spare, so there a repair without a reboot
    waits only for another member that is down.
    """
    members = topology.control_plane(snapshot)
    others_are_up = all(node.ready for node in members if node.name not in cost.nodes)
    small = len(members) == 1 or (topology.has_small_control_plane(snapshot) and others_are_up)
    harmless = not cost.endangers_nodes or small
    return [name for name in cost.nodes if name in cost.reboots or not harmless]


def _scope_holds(cost: Cost, snapshot: Snapshot, options: Options) -> Iterator[Hold]:
    verb, reached = (
        ("restarts the daemon on", snapshot.nodes) if cost.stage == Stage.DAEMON else ("reboots", cost.reboots)
    )
    nodes = [snapshot.nodes[name] for name in reached if name in snapshot.nodes]
    pools = sorted({pool.name for pool in map(snapshot.pool_of, nodes) if pool} - set(options.pools))
    if options.pools and pools:
        reason = f"it also {verb} nodes of {listing(pools)}, which mco_pools leaves out"
        yield Hold(reason, "mco_pools", ([*options.pools, *pools],))
    # A node repair may release its pool's waiting rollout, which is the controller's doing and counts in the budget.
    others = sorted({node.name for node in nodes} - set(options.nodes)) if not cost.nodes else []
    if options.nodes and others:
        reason = f"it also {verb} {listing(others)}, which mco_nodes leaves out"
        yield Hold(reason, "mco_nodes", ([*options.nodes, *others],))

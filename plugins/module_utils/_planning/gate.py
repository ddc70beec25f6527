"""The one gate before any rollout: it judges the config that nodes will get once a step lets them move.

The verdicts are those of the diagnosis, which preflight uses too. The plan asks the gate about the forecast, and the
engine asks it again about a fresh read, just before each write that releases nodes. No variable lifts its holds.
"""

from __future__ import annotations

from collections.abc import Iterator

from .._diagnosis.diagnose import Judge
from .._kube import kinds
from .._mco.daemon.node_states import is_fatal
from .._mco.generators.ownership import all_owners, is_pending
from .._mco.generators.registries import generator_error, registries_lag
from .._mco.pools import Pool
from .._mco.render.forecast import forecast, nodes_to_update
from .._mco.snapshot import Snapshot, remembered
from .._mco.startup.fatal import why_unjudged
from .failed_updates import repeats_failed_update
from .repair import Hold, HoldCode, Repair


def objection(snapshot: Snapshot, judge: Judge, config: str) -> str:
    """Why no node may be sent to this rendered config, or "". Ignoring a finding does not make its config safe."""
    findings = [finding for finding in judge(snapshot).findings if finding.bad_configs]
    causes = [finding.summary for finding in findings if config in finding.bad_configs]
    if causes or is_fatal(snapshot, config):
        return causes[0] if causes else "a node cannot come up with it"
    repeated = (item for item in findings if repeats_failed_update(snapshot, item, config))
    return next((f"it still has the whole change after which {item.summary}" for item in repeated), "")


def target_hold(snapshot: Snapshot, judge: Judge, pool: Pool) -> Hold | None:
    """The hold for a pool whose target is bad."""
    why = objection(snapshot, judge, pool.target)
    reason = f"its cause comes first: the target of pool {pool.name} is a bad config: {why}"
    return Hold(reason, code=HoldCode.BAD_TARGET, pool=pool.name) if why else None


@remembered
def rollout_hold(snapshot: Snapshot, judge: Judge, pool: Pool) -> Hold | None:
    """The hold for letting this pool's nodes move: to its target, or to the one that the controller renders next."""
    if pool.paused and not pool.paused_by_run:
        return None
    for state in (snapshot, caught_up(snapshot)):
        same = state.pools[pool.name]
        hold = nodes_to_update(state, same) and (target_hold(state, judge, same) or _unjudged(state, judge, same))
        if hold:
            return hold
    return None


def unpause_hold(snapshot: Snapshot, judge: Judge, pool: Pool, earlier_target: str) -> Hold | None:
    """As rollout_hold, for lifting a run's own pause. A rollout that was under way before it may go on.

    A node that fails may have a broken machine, and that must not keep pools paused. A fatal config always does.
    """
    under_way = pool.target == earlier_target or any(
        node.desired == pool.target != node.current for node in snapshot.nodes_of(pool)
    )
    unchanged = under_way and caught_up(snapshot).pools[pool.name].target == pool.target
    if unchanged and not is_fatal(snapshot, pool.target) and not _unjudged(snapshot, judge, pool):
        return None
    return rollout_hold(snapshot, judge, pool)


def release_holds(snapshot: Snapshot, judge: Judge, repair: Repair) -> tuple[Hold, ...]:
    """The holds for a repair that runs with no pause around it, so that its own writes let nodes move."""
    if not any(step.frees_nodes for step in repair.steps):
        return ()
    pools = [snapshot.pools[name] for name in repair.pools if name in snapshot.pools]
    if repair.nodes:
        return tuple(filter(None, (rollout_hold(snapshot, judge, pool) for pool in pools)))
    return tuple(dict.fromkeys(hold for pool in pools for hold in _daemon_holds(snapshot, judge, pool)))


def without_unhandled_inputs(snapshot: Snapshot) -> Snapshot:
    """The cluster less the objects that the controller has yet to act on, as the `before` of a forecast."""
    if not snapshot.live:
        return snapshot
    unhandled = [owner.ref for owner in all_owners(snapshot) if is_pending(snapshot, owner) and not owner.deleting]
    if registries_lag(snapshot) and not generator_error(snapshot):
        unhandled += [item.ref for kind in kinds.REGISTRY_KINDS for item in snapshot.all(kind)]
    return snapshot.changed(remove=unhandled) if unhandled else snapshot


@remembered
def caught_up(snapshot: Snapshot) -> Snapshot:
    """The cluster once the controller has acted on all that is written."""
    return forecast(without_unhandled_inputs(snapshot), snapshot)


def _unjudged(snapshot: Snapshot, judge: Judge, pool: Pool) -> Hold | None:
    """The hold for a target that could not be judged.

    A dump seldom has the contents, but nothing is ever written from one: the real run asks again.
    """
    why = judge(snapshot).error or why_unjudged(snapshot, pool.target)
    return Hold(f"the target of pool {pool.name} cannot be judged: {why}") if why and snapshot.live else None


def _daemon_holds(snapshot: Snapshot, judge: Judge, pool: Pool) -> Iterator[Hold]:
    """The holds for freeing a pool's daemons.

    A repair that names no node frees whichever daemons were held up. Each goes on, paused pool or not.
    """
    held_up = [node for node in snapshot.nodes_of(pool) if node.ready and (node.cordoned or not node.done)]
    for node in held_up:
        why = objection(snapshot, judge, node.desired) if node.desired not in (node.current, pool.target) else ""
        if why:
            yield Hold(f"its cause comes first: {node.name} would go on to {node.desired}, a bad config: {why}")
    instructed = any(node.current != node.desired == pool.target for node in held_up)
    hold = target_hold(snapshot, judge, pool) if instructed else None
    if held_up and (hold := hold or rollout_hold(snapshot, judge, pool)):
        yield hold

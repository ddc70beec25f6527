"""Plans a change as one config repair, whose last step moves the nodes. Consent, digest and gate then apply to it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ..._base.options import Options
from ..._base.text import duration, listing
from ..._diagnosis.findings import Diagnosis, Finding, Severity
from ..._kube import kinds
from ..._mco.custom_configs import KIND_OF_SUBJECT
from ..._mco.daemon.progress import rollout_pending
from ..._mco.pools import Pool
from ..._mco.render.change_progress import reaches
from ..._mco.render.forecast import nodes_to_update
from ..._mco.render.manifests import Manifest, is_moot, why_not_judged
from ..._mco.snapshot import Snapshot
from ..._mco.topology import has_small_control_plane
from ..._planning.plan import after_repairs
from ..._planning.repair import Hold, PlanInput, Repair, Stage, distinct
from ..._planning.steps import Delete
from ..._planning.timetable import NodeTime, Timetable, action_of
from ..custom_configs.side_effects import guarded
from ..drains.rules import NODE_DRAIN_BLOCKED
from ..pools.rules import POOL_PAUSED
from ..preflight.verdicts import Verdict, judge_change
from ..registries.repairs import RegistriesGenerated
from .order import Order, lasting_blockers, order_of, seconds_left
from .steps import Progress, RollOut
from .writing import Change, steps_of, unguarded, yet_to_apply

ROLE = "rollout"


def plan_rollout(change: Change, measured: Sequence[NodeTime], given: PlanInput) -> Iterator[Repair]:
    """Nothing, where the cluster has the change already."""
    snapshot, judge = given.snapshot, given.judge
    manifests = yet_to_apply(snapshot, change)
    steps = steps_of(snapshot, manifests, change)
    unapplied = list(_unapplied_holds(snapshot, manifests, given.options))
    if not steps and not unapplied:
        return
    written = list(dict.fromkeys(ref for step in steps for ref in step.touches()))
    summary = f"Roll out {listing(written or (item.ref for item in manifests))}"
    repair = Repair(ROLE, "change", Stage.CONFIG, summary, steps=tuple(steps))
    if any(ref.kind == kinds.POOL.name for step in steps if isinstance(step, Delete) for ref in step.touches()):
        # No forecast can follow nodes whose pool is gone.
        yield replace(repair, steps=(), holds=distinct(unguarded(snapshot, steps)))
        return
    if any(kinds.BY_NAME[ref.kind] in kinds.REGISTRY_KINDS for ref in written):
        repair = replace(repair, checks=(RegistriesGenerated(),))
    if any(kinds.BY_NAME[ref.kind] in KIND_OF_SUBJECT.values() for ref in written):
        repair = guarded(snapshot, repair)
    result = after_repairs(snapshot, [repair])
    repair = replace(repair, pools=_pools_reached(snapshot, result, repair))
    verdict = judge_change(snapshot, manifests, change.last_applied, judge)
    holds = [
        *_stuck_holds(snapshot, judge(snapshot), repair.pools),
        *_preflight_holds(verdict),
        *unapplied,
        *unguarded(snapshot, steps),
        *repair.holds,
        *_canary_holds(result, repair.pools, given.options),
    ]
    known = [finding.id for finding in judge(snapshot).findings if finding.severity != Severity.INFO]
    last = RollOut(
        change.digest, list(map(str, written)), list(given.options.canary_nodes), known, given.options.has_gate
    )
    notes = (*_preflight_notes(verdict), *_pause_notes(result, repair.pools))
    repair = replace(repair, steps=(*repair.steps, last), holds=distinct(holds), notes=notes)
    yield with_order(result, repair, Progress(), Timetable(given.options, measured))


def with_order(result: Snapshot, repair: Repair, progress: Progress, timetable: Timetable) -> Repair:
    """The repair, with the order of its nodes, its likely time and its way back. `result` has the change rendered."""
    step = next(step for step in repair.steps if isinstance(step, RollOut))
    order = order_of(result, repair.pools, step.canaries, progress.canaries)
    seconds = seconds_left(result, order, timetable)
    details = {
        "canaries": [node.name for node in order.canaries],
        "order": [node.name for node in (*order.canaries, *order.rest)],
        "estimated_seconds": seconds,
    }
    notes = list(_order_notes(result, order, seconds, timetable))
    return replace(repair, notes=(*notes, *repair.notes), details={**repair.details, **details})


def _order_notes(result: Snapshot, order: Order, seconds: int, timetable: Timetable) -> Iterator[str]:
    options, nodes = timetable.options, [*order.canaries, *order.rest]
    if not nodes:
        return
    if order.canaries:
        gate = ", and must pass your gate" if options.has_gate else ""
        canaries = listing((node.name for node in order.canaries), 12)
        yield f"first, one at a time: {canaries}. Each must stay healthy for {duration(options.soak)}{gate}"
    if order.rest:
        when = "in a later run" if options.canary_only else "within each pool's maxUnavailable"
        yield f"then, {when}: {listing((node.name for node in order.rest), 12)}"
    basis = "measured in this cluster" if timetable.is_measured(result, nodes[0]) else "assumed (mco_node_time)"
    each = f"{duration(timetable.seconds_for(result, nodes[0]))} for each {action_of(result, nodes[0])}"
    yield f"it is likely to take {duration(seconds)}, at {each}, as {basis}"
    if not timetable.fits(result, nodes[-1:], seconds - timetable.seconds_for(result, nodes[-1])):
        yield f"that runs past {options.finish_by}, so pools will stay paused until the next run"
    if any(node.machine for node in nodes):
        yield "a MachineHealthCheck with a short timeout may delete a node in its reboot: pause that first"
    if options.on_failure == "stop":
        yield "if a node fails, the change stays applied and the pools stay paused"
        return
    yield (
        "if a canary fails, the change is taken back and each node that has it updates once more: this consent covers "
        "that way back. A node whose CRI-O is dead is reached over SSH"
    )
    if has_small_control_plane(result) and any(node.control_plane for node in nodes):
        yield "if a control-plane node does not come back, neither does the API, and nothing can be taken back"


def left_to_rollout(snapshot: Snapshot, repair: Repair) -> Repair:
    """Holds the rest of a rollout in any other plan, which would know neither the user's gate nor the way back."""
    if not any(step.paces_nodes for step in repair.steps):
        return repair
    return replace(repair, holds=(Hold(f"run {repair.key} is a rollout, which only unstick.mco.rollout finishes"),))


def _pools_reached(before: Snapshot, after: Snapshot, repair: Repair) -> tuple[str, ...]:
    """Those that consume an object before the change or after it, whatever the forecast says of their targets."""
    names = {*repair.pools, *(name for name, pool in before.pools.items() if _retargeted(pool, after))}
    for ref in (ref for step in repair.steps for ref in step.touches()):
        names.update([ref.name] if ref.kind == kinds.POOL.name else [])
        for state in (before, after) if ref.kind != kinds.POOL.name else ():
            item = state.objects.get(ref)
            names.update(pool.name for pool in state.pools.values() if item and reaches(state, item, pool))
    return tuple(sorted(names.intersection(before.pools)))


def _retargeted(pool: Pool, after: Snapshot) -> bool:
    return pool.name in after.pools and after.pools[pool.name].target != pool.target


def _stuck_holds(snapshot: Snapshot, diagnosis: Diagnosis, pools: Collection[str]) -> Iterator[Hold]:
    """A failure must be the change's own, and the way back must lead to a state that works."""
    critical = [item for item in diagnosis.findings if item.severity == Severity.CRITICAL and not item.ignored]
    if critical:
        yield Hold(f"the cluster is stuck, so run remediate first: {critical[0].summary}")
        return
    yield from upgrade_holds(snapshot)
    for pool in (snapshot.pools[name] for name in pools if not snapshot.pools[name].paused):
        nodes = snapshot.nodes_of(pool)
        out = [node.name for node in nodes if node.unavailable]
        if behind := [node.name for node in rollout_pending(snapshot, pool)]:
            yield Hold(f"pool {pool.name} has yet to bring an earlier change to {listing(behind)}: let that finish")
        elif out and len(out) >= min(len(nodes), pool.max_unavailable(len(nodes))):
            yield Hold(f"pool {pool.name} may have no further node unavailable beside {listing(out)}")


def upgrade_holds(snapshot: Snapshot) -> Iterator[Hold]:
    if snapshot.operator and snapshot.operator.is_true("Progressing"):
        yield Hold("the machine-config operator is in an upgrade, and a failure could not be told from the upgrade's")


def _preflight_holds(verdict: Verdict) -> Iterator[Hold]:
    if verdict.counted.error:
        yield Hold(f"preflight cannot judge it: {verdict.counted.error}")
    for finding in _objections(verdict):
        if finding.rule not in (NODE_DRAIN_BLOCKED, POOL_PAUSED):
            yield Hold(f"preflight rejects it ({finding.id}): {finding.summary}. {finding.advice.removesuffix('.')}")


def _objections(verdict: Verdict) -> list[Finding]:
    return [item for item in verdict.counted.findings if item.severity != Severity.INFO and not item.ignored]


def _preflight_notes(verdict: Verdict) -> Iterator[str]:
    """A drain that would block is no reason to refuse: the node goes last, and is not started while it would."""
    for finding in _objections(verdict):
        if finding.rule == NODE_DRAIN_BLOCKED:
            yield f"{finding.summary}. The rollout stops before such a node, until that is mended"


def _unapplied_holds(snapshot: Snapshot, manifests: Sequence[Manifest], options: Options) -> Iterator[Hold]:
    """The hold for manifests that can change the nodes, but that a rollout cannot apply."""
    left_out = [item for item in manifests if why_not_judged(snapshot, item) and not is_moot(snapshot, item)]
    doubtful = [item.ref for item in left_out if item.watched or item.unopened]
    if doubtful and not options.allow_unjudged:
        yield Hold(
            f"{listing(doubtful)} can change the nodes, and a rollout cannot apply that",
            "mco_allow_unjudged",
            (True,),
            warning=f"this rolls out the rest, and does not apply {listing(doubtful)}",
        )


def _canary_holds(result: Snapshot, pools: Collection[str], options: Options) -> Iterator[Hold]:
    order = order_of(result, pools, options.canary_nodes)
    strangers = [name for name in options.canary_nodes if name not in {node.name for node in order.canaries}]
    if strangers and order.canaries:
        yield Hold(f"mco_canary_nodes names {listing(strangers)}, but the change reaches no such node")
    for node in order.canaries:
        if blockers := lasting_blockers(result, node):
            pod = blockers[0].pod.ref
            yield Hold(f"the drain of the canary {node.name} would not finish: {pod} {blockers[0].why}")
    if not order.canaries and (paused := _paused_with_change(result, pools)):
        yield Hold(f"someone else has paused {listing(paused)}, so no node can try the change: ask them first")


def _pause_notes(result: Snapshot, pools: Collection[str]) -> Iterator[str]:
    if paused := _paused_with_change(result, pools):
        yield f"someone else has paused {listing(paused)}: those nodes get the change, with no canary, once that ends"


def _paused_with_change(result: Snapshot, pools: Collection[str]) -> list[str]:
    reached = (result.pools[name] for name in pools if name in result.pools)
    return [pool.name for pool in reached if pool.paused and not pool.paused_by_run and nodes_to_update(result, pool)]

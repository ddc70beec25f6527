"""The plan that reverts a recorded run. It compares states, so what is already reverted needs no step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from .._base.errors import Conflict
from .._base.text import listing
from .._diagnosis.findings import Severity
from .._kube import kinds
from .._mco.snapshot import Snapshot
from .kit import RepairKit
from .plan import after_repairs
from .repair import Hold, PlanInput, Repair, Stage, changed_since
from .run_record import RecordedStep, RunRecord, net_patches
from .steps import Check, Patch, Step

ROLE, UNSAFE = "undo", "mco_undo_unsafe"


def plan_undo(kit: RepairKit, run_record: RunRecord, given: PlanInput) -> Iterator[Repair]:
    repairs, others = [], run_record.recorded
    for reverter in kit.reverters:
        claimed, others = list(filter(reverter.claims, others)), list(filterfalse(reverter.claims, others))
        repairs += [reverter.plan(given, _blank(reverter.key, claimed), claimed)] if claimed else []
    ids = reversed(dict.fromkeys(done.repair.id for done in others))
    groups = [[done for done in others if done.repair.id == name] for name in ids]
    repairs += [_inverse(kit, given, group) for group in groups if group[0].repair.stage == Stage.CONFIG]
    # The configs are reverted first, and may send a node on to another one.
    later = given._replace(snapshot=after_repairs(given.snapshot, repairs))
    repairs += [_inverse(kit, later, group) for group in groups if group[0].repair.stage != Stage.CONFIG]
    repairs = [repair for repair in repairs if repair.steps or repair.holds]
    if run_record.unfinished:
        configs = [repair for repair in repairs if repair.stage == Stage.CONFIG]
        repairs = [_abandonment(run_record, configs), *(repair for repair in repairs if repair not in configs)]
    for repair in repairs:
        yield replace(repair, holds=(*repair.holds, *_relapse(run_record, given, repair)))


def not_undone(kit: RepairKit, run_record: RunRecord, snapshot: Snapshot) -> list[str]:
    """What stays as the run left it, in words."""
    stays = [
        done.step.describe()
        for done in run_record.recorded
        if not isinstance(done.step, Check)
        and not any(item.claims(done) for item in kit.reverters)
        and _stays(done, snapshot)
    ]
    patches = [done.step for done in net_patches(run_record.recorded) if isinstance(done.step, Patch)]
    stays += [f"what the controller wrote again for {patch.ref}" for patch in patches if patch.before == patch.after]
    rebooted = sorted({name for done in run_record.recorded for name in done.repair.reboots})
    return [*dict.fromkeys(stays), *([f"the reboots and OS changes of {listing(rebooted)}"] if rebooted else [])]


def _stays(done: RecordedStep, snapshot: Snapshot) -> bool:
    try:
        return _inverse_of(done, snapshot) is None
    except Conflict:
        return False


def _inverse_of(done: RecordedStep, snapshot: Snapshot) -> list[Step] | None:
    """The steps that revert one, or None for a node's annotations.

    A node's annotations describe its disk as it is now, so the old ones would lie.
    """
    on_node = any(ref.kind == kinds.NODE.name for ref in done.step.touches())
    annotates = isinstance(done.step, Patch) and "annotations" in done.step.path
    return None if on_node and annotates else done.step.inverse(done.notes, snapshot)


def _blank(key: str, recorded: Sequence[RecordedStep]) -> Repair:
    undone = list({done.repair.id: done.repair for done in recorded}.values())
    return Repair(
        ROLE,
        key,
        undone[0].stage,
        f"revert: {'; '.join(repair.summary for repair in undone)}",
        pools=tuple(sorted({name for repair in undone for name in repair.pools})),
        nodes=tuple(sorted({name for repair in undone for name in repair.nodes})),
    )


def _inverse(kit: RepairKit, given: PlanInput, recorded: Sequence[RecordedStep]) -> Repair:
    repair = _blank(recorded[0].repair.id, recorded)
    try:
        inverses = [_inverse_of(done, given.snapshot) for done in reversed(net_patches(recorded))]
    except Conflict as conflict:
        return replace(repair, holds=(changed_since(conflict),))
    steps = tuple(step for inverse in inverses for step in inverse or ())
    holds = tuple(hold for guard in kit.undo_guards for hold in guard(given, steps))
    # The checks of config and daemon repairs wait for what is derived to match its source, whatever that holds.
    checks = recorded[0].repair.checks if repair.stage in (Stage.CONFIG, Stage.DAEMON) else ()
    return replace(repair, steps=steps, checks=checks, holds=holds, once=repair.stage == Stage.NODE)


def _abandonment(run_record: RunRecord, configs: Sequence[Repair]) -> Repair:
    """The repair that gives up an unfinished run.

    All or nothing: the pools of an unfinished run may be unpaused only once no half-way state is left.
    """
    clearing = [step for done in run_record.recorded if not done.certain for step in done.step.abandon(done.notes)]
    return Repair(
        ROLE,
        run_record.run_id,
        Stage.CONFIG,
        "; ".join([f"give up the unfinished run {run_record.run_id}", *(repair.summary for repair in configs)]),
        steps=(*clearing, *(step for repair in configs for step in repair.steps)),
        checks=tuple(check for repair in configs for check in repair.checks),
        pools=tuple(sorted({*run_record.pools, *(name for repair in configs for name in repair.pools)})),
        holds=tuple(hold for repair in configs for hold in repair.holds),
        notes=tuple(note for repair in configs for note in repair.notes),
    )


def _relapse(run_record: RunRecord, given: PlanInput, repair: Repair) -> list[Hold]:
    """The hold for an undo that brings a critical finding back.

    A finding counts if it would be critical at once, or was so by the time that it was repaired.
    """
    # A rollout begins only on a cluster that is not stuck. What it leaves on nodes is mended afterwards.
    cut_short = any(done.step.paces_nodes and not done.certain for done in run_record.recorded)
    if given.options.undo_unsafe or not repair.steps or cut_short:
        return []
    now = {finding.id for finding in given.judge(given.snapshot).findings}
    then = given.judge(after_repairs(given.snapshot, [repair])).findings
    back = [item for item in then if item.id not in now and not item.ignored]
    critical = [item.summary for item in back if item.severity == Severity.CRITICAL or item.id in run_record.critical]
    return [Hold(f"it brings back a critical finding: {listing(critical, 3)}", UNSAFE, (True,))] if critical else []

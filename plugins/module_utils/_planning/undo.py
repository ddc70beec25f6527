"""The plan that reverts a recorded run. It compares states, so what is already reverted needs no step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._base.errors import Conflict
from .._base.text import listing
from .._diagnosis.diagnose import diagnose
from .._diagnosis.findings import Severity
from .._kube import kinds
from .._mco.custom_configs import KIND_OF_SUBJECT
from .._mco.generators.ownership import all_owners
from .._mco.generators.settings import stated
from .._mco.snapshot import Snapshot
from .._subjects.custom_configs.side_effects import after_steps, guarded, has_rivals, with_settings_table
from .._subjects.custom_configs.steps import RecordConfig
from .._subjects.custom_configs.undo import concerns_owners, restore_owners
from .._subjects.nodes.force_steps import ForceUpdate, RemoveForceFile
from .._subjects.proxy.repairs import daemon_restart_holds
from .plan import after_repairs
from .repair import Hold, PlanInput, Repair, Stage
from .run_record import RecordedStep, RunRecord, net_patches
from .steps import Check, Delete, Patch, Step

ROLE, UNSAFE = "undo", "mco_undo_unsafe"
# Starts the reason of each hold that stands for a refusal.
CHANGED = "nothing is overwritten"
_FLAPPING = (
    "several objects will share a config again, so each restart of the controller can change the winner and reboot "
    "nodes beyond this plan; a rollout on the control plane causes such a restart"
)


def plan_undo(run_record: RunRecord, given: PlanInput) -> Iterator[Repair]:
    of_owners = [done for done in run_record.recorded if done.repair.stage == Stage.CONFIG and concerns_owners(done)]
    others = [done for done in run_record.recorded if done not in of_owners]
    groups = [
        [done for done in others if done.repair.id == name] for name in dict.fromkeys(d.repair.id for d in others)
    ]
    repairs = [_owners(given, of_owners)] if of_owners else []
    repairs += [_inverse(given, recorded) for recorded in reversed(groups) if recorded[0].repair.stage == Stage.CONFIG]
    # The configs are reverted first, and may send a node on to another one.
    later = given._replace(snapshot=after_repairs(given.snapshot, repairs))
    repairs += [_inverse(later, recorded) for recorded in reversed(groups) if recorded[0].repair.stage != Stage.CONFIG]
    repairs = [repair for repair in repairs if repair.steps or repair.holds]
    if run_record.unfinished:
        configs = [repair for repair in repairs if repair.stage == Stage.CONFIG]
        repairs = [_abandonment(run_record, configs), *(repair for repair in repairs if repair not in configs)]
    for repair in repairs:
        yield replace(repair, holds=(*repair.holds, *_relapse(run_record, given, repair)))


def not_undone(run_record: RunRecord, snapshot: Snapshot) -> list[str]:
    """What stays as the run left it, in words."""
    stays = [
        done.step.describe()
        for done in run_record.recorded
        if not isinstance(done.step, Check) and not concerns_owners(done) and _stays(done, snapshot)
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
    """A node's annotations describe its disk as it is now, so the old ones would lie."""
    on_node = any(ref.kind == kinds.NODE.name for ref in done.step.touches())
    annotates = "annotations" in getattr(done.step, "path", ())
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


def _owners(given: PlanInput, recorded: Sequence[RecordedStep]) -> Repair:
    snapshot, repair = given.snapshot, _blank("configs", recorded)
    try:
        steps = restore_owners(snapshot, recorded)
    except Conflict as conflict:
        return replace(repair, holds=(Hold(f"{CHANGED}: {conflict}"),))
    repair = guarded(snapshot, replace(repair, steps=tuple(steps)))
    swept = [
        done.step.ref.name for done in recorded if isinstance(done.step, RecordConfig) and done.step.was_deleted_before
    ]
    if not given.options.undo_unsafe and any(isinstance(step, Delete) for step in steps) and swept:
        reason = f"the nodes would lose the settings of {listing(swept)}: the controller had deleted it before the run"
        repair = replace(repair, holds=(*repair.holds, Hold(reason, UNSAFE, (True,))))
    touched, result = {ref for step in steps for ref in step.touches()}, after_steps(snapshot, steps)
    if any(owner.ref in touched and has_rivals(result, owner) for owner in all_owners(result)):
        repair = replace(repair, notes=(_FLAPPING,))
    for subject in KIND_OF_SUBJECT:
        owners = [*all_owners(snapshot, subject), *all_owners(result, subject)]
        keys = [key for owner in owners if owner.ref in touched for key in stated(owner.settings)]
        repair = with_settings_table(snapshot, repair, subject, keys) if keys else repair
    return repair


def _inverse(given: PlanInput, recorded: Sequence[RecordedStep]) -> Repair:
    repair = _blank(recorded[0].repair.id, recorded)
    try:
        inverses = [_inverse_of(done, given.snapshot) for done in reversed(net_patches(recorded))]
    except Conflict as conflict:
        return replace(repair, holds=(Hold(f"{CHANGED}: {conflict}"),))
    steps = tuple(step for inverse in inverses for step in inverse or ())
    holds = tuple(daemon_restart_holds(given)) if steps and repair.stage == Stage.DAEMON else ()
    # The checks of config and daemon repairs wait for what is derived to match its source, whatever that holds.
    checks = recorded[0].repair.checks if repair.stage in (Stage.CONFIG, Stage.DAEMON) else ()
    return replace(repair, steps=steps, checks=checks, holds=holds, once=repair.stage == Stage.NODE)


def _abandonment(run_record: RunRecord, configs: Sequence[Repair]) -> Repair:
    """All or nothing: the pools of an unfinished run may be unpaused only once no half-way state is left."""
    unforcing = [
        RemoveForceFile(done.step.ref, done.notes.get("boot_id", ""))
        for done in run_record.recorded
        if isinstance(done.step, ForceUpdate) and not done.certain
    ]
    return Repair(
        ROLE,
        run_record.run_id,
        Stage.CONFIG,
        "; ".join([f"give up the unfinished run {run_record.run_id}", *(repair.summary for repair in configs)]),
        steps=(*unforcing, *(step for repair in configs for step in repair.steps)),
        checks=tuple(check for repair in configs for check in repair.checks),
        pools=tuple(sorted({*run_record.pools, *(name for repair in configs for name in repair.pools)})),
        holds=tuple(hold for repair in configs for hold in repair.holds),
        notes=tuple(note for repair in configs for note in repair.notes),
    )


def _relapse(run_record: RunRecord, given: PlanInput, repair: Repair) -> list[Hold]:
    """A finding counts if it would be critical at once, or was so by the time that it was repaired."""
    if given.options.undo_unsafe or not repair.steps:
        return []
    now = {finding.id for finding in diagnose(given.snapshot, given.options).findings}
    then = diagnose(after_repairs(given.snapshot, [repair]), given.options).findings
    back = [item for item in then if item.id not in now and not item.ignored]
    critical = [item.summary for item in back if item.severity == Severity.CRITICAL or item.id in run_record.critical]
    return [Hold(f"it brings back a critical finding: {listing(critical, 3)}", UNSAFE, (True,))] if critical else []

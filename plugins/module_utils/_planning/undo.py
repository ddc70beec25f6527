"""The plan that reverts a recorded run. It compares states, so what is already reverted needs no step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._base.errors import Conflict
from .._base.text import listing
from .._diagnosis.diagnose import diagnose
from .._diagnosis.findings import CRITICAL
from .._kube import kinds
from .._mco.custom_configs import KIND_OF_SUBJECT
from .._mco.generators.ownership import all_owners
from .._mco.generators.settings import stated
from .._mco.snapshot import Snapshot
from .._subjects.custom_configs.side_effects import after_steps, guarded, has_rivals, with_settings_table
from .._subjects.custom_configs.steps import Remember
from .._subjects.custom_configs.undo import concerns_owners, restore_owners
from .._subjects.nodes.force_steps import ForceUpdate, RemoveForceFile
from .._subjects.proxy.repairs import daemon_restart_holds
from .plan import after_repairs
from .repair import CONFIG, DAEMON, NODE, Hold, Repair, Situation
from .run_record import Deed, Trail, net_patches
from .steps import Check, Delete, Patch, Step

ROLE, UNSAFE = "undo", "mco_undo_unsafe"
# Starts the reason of each hold that stands for a refusal.
CHANGED = "nothing is overwritten"
_FLAPPING = (
    "several objects will share a config again, so each restart of the controller can change the winner and reboot "
    "nodes beyond this plan; a rollout on the control plane causes such a restart"
)


def plan_undo(trail: Trail, situation: Situation) -> Iterator[Repair]:
    of_owners = [deed for deed in trail.deeds if deed.repair.stage == CONFIG and concerns_owners(deed)]
    others = [deed for deed in trail.deeds if deed not in of_owners]
    groups = [
        [deed for deed in others if deed.repair.id == name] for name in dict.fromkeys(d.repair.id for d in others)
    ]
    repairs = [_owners(situation, of_owners)] if of_owners else []
    repairs += [_inverse(situation, deeds) for deeds in reversed(groups) if deeds[0].repair.stage == CONFIG]
    # The configs are reverted first, and may send a node on to another one.
    later = situation._replace(snapshot=after_repairs(situation.snapshot, repairs))
    repairs += [_inverse(later, deeds) for deeds in reversed(groups) if deeds[0].repair.stage != CONFIG]
    repairs = [repair for repair in repairs if repair.steps or repair.holds]
    if trail.unfinished:
        configs = [repair for repair in repairs if repair.stage == CONFIG]
        repairs = [_abandonment(trail, configs), *(repair for repair in repairs if repair not in configs)]
    for repair in repairs:
        yield replace(repair, holds=(*repair.holds, *_relapse(trail, situation, repair)))


def not_undone(trail: Trail, snapshot: Snapshot) -> list[str]:
    """What stays as the run left it, in words."""
    stays = [
        deed.step.describe()
        for deed in trail.deeds
        if not isinstance(deed.step, Check) and not concerns_owners(deed) and _stays(deed, snapshot)
    ]
    patches = [deed.step for deed in net_patches(trail.deeds) if isinstance(deed.step, Patch)]
    stays += [f"what the controller wrote again for {patch.ref}" for patch in patches if patch.before == patch.after]
    rebooted = sorted({name for deed in trail.deeds for name in deed.repair.reboots})
    return [*dict.fromkeys(stays), *([f"the reboots and OS changes of {listing(rebooted)}"] if rebooted else [])]


def _stays(deed: Deed, snapshot: Snapshot) -> bool:
    try:
        return _inverse_of(deed, snapshot) is None
    except Conflict:
        return False


def _inverse_of(deed: Deed, snapshot: Snapshot) -> list[Step] | None:
    """A node's annotations describe its disk as it is now, so the old ones would lie."""
    on_node = any(ref.kind == kinds.NODE.name for ref in deed.step.touches())
    annotates = "annotations" in getattr(deed.step, "path", ())
    return None if on_node and annotates else deed.step.inverse(deed.notes, snapshot)


def _blank(key: str, deeds: Sequence[Deed]) -> Repair:
    undone = list({deed.repair.id: deed.repair for deed in deeds}.values())
    return Repair(
        ROLE,
        key,
        undone[0].stage,
        f"revert: {'; '.join(repair.summary for repair in undone)}",
        pools=tuple(sorted({name for repair in undone for name in repair.pools})),
        nodes=tuple(sorted({name for repair in undone for name in repair.nodes})),
    )


def _owners(situation: Situation, deeds: Sequence[Deed]) -> Repair:
    snapshot, repair = situation.snapshot, _blank("configs", deeds)
    try:
        steps = restore_owners(snapshot, deeds)
    except Conflict as conflict:
        return replace(repair, holds=(Hold(f"{CHANGED}: {conflict}"),))
    repair = guarded(snapshot, replace(repair, steps=tuple(steps)))
    swept = [deed.step.ref.name for deed in deeds if isinstance(deed.step, Remember) and deed.step.swept]
    if not situation.options.undo_unsafe and any(isinstance(step, Delete) for step in steps) and swept:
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


def _inverse(situation: Situation, deeds: Sequence[Deed]) -> Repair:
    repair = _blank(deeds[0].repair.id, deeds)
    try:
        inverses = [_inverse_of(deed, situation.snapshot) for deed in reversed(net_patches(deeds))]
    except Conflict as conflict:
        return replace(repair, holds=(Hold(f"{CHANGED}: {conflict}"),))
    steps = tuple(step for inverse in inverses for step in inverse or ())
    holds = tuple(daemon_restart_holds(situation)) if steps and repair.stage == DAEMON else ()
    # The checks of config and daemon repairs wait for what is derived to match its source, whatever that holds.
    checks = deeds[0].repair.checks if repair.stage in (CONFIG, DAEMON) else ()
    return replace(repair, steps=steps, checks=checks, holds=holds, once=repair.stage == NODE)


def _abandonment(trail: Trail, configs: Sequence[Repair]) -> Repair:
    """All or nothing: the pools of an unfinished run may be unpaused only once no half-way state is left."""
    unforcing = [
        RemoveForceFile(deed.step.ref, deed.notes.get("boot_id", ""))
        for deed in trail.deeds
        if isinstance(deed.step, ForceUpdate) and not deed.certain
    ]
    return Repair(
        ROLE,
        trail.run_id,
        CONFIG,
        "; ".join([f"give up the unfinished run {trail.run_id}", *(repair.summary for repair in configs)]),
        steps=(*unforcing, *(step for repair in configs for step in repair.steps)),
        checks=tuple(check for repair in configs for check in repair.checks),
        pools=tuple(sorted({*trail.pools, *(name for repair in configs for name in repair.pools)})),
        holds=tuple(hold for repair in configs for hold in repair.holds),
        notes=tuple(note for repair in configs for note in repair.notes),
    )


def _relapse(trail: Trail, situation: Situation, repair: Repair) -> list[Hold]:
    """A finding counts if it would be critical at once, or was so by the time that it was repaired."""
    if situation.options.undo_unsafe or not repair.steps:
        return []
    now = {finding.id for finding in diagnose(situation.snapshot, situation.options).findings}
    then = diagnose(after_repairs(situation.snapshot, [repair]), situation.options).findings
    back = [item for item in then if item.id not in now and not item.ignored]
    critical = [item.summary for item in back if item.severity == CRITICAL or item.id in trail.critical]
    return [Hold(f"it brings back a critical finding: {listing(critical, 3)}", UNSAFE, (True,))] if critical else []

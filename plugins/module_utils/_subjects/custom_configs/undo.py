"""Brings KubeletConfigs, ContainerRuntimeConfigs and orphaned configs back, in the order that restores who wins.

These are restored by state and not step by step, as the controller reacts to each write with writes of its own.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..._base.errors import Conflict
from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import Json, KubeObject, Ref
from ..._kube.selectors import selects
from ..._mco.custom_configs import KIND_OF_SUBJECT, CustomConfig
from ..._mco.generators.generation import refusal
from ..._mco.generators.ownership import SUFFIX, all_owners, config_name, finalizer_target, owners_for, stale_finalizers
from ..._mco.generators.settings import same_settings, stated
from ..._mco.machine_configs import parse_generated_name
from ..._mco.snapshot import Snapshot, view
from ..._planning.repair import Hold, PlanInput, Repair, Stage, changed_since
from ..._planning.run_record import RecordedStep, net_patches
from ..._planning.steps import Create, Delete, Patch, Step, is_same, with_value
from ..._planning.undo import UNSAFE
from .later_settings import displacements
from .side_effects import after_steps, guarded, has_rivals, with_settings_table
from .steps import FINALIZERS, Generated, RecordConfig, manifest_of, resync, settable_owners

_OWNER_KINDS = (kinds.KUBELET_CONFIG.name, kinds.RUNTIME_CONFIG.name)


_FLAPPING = (
    "several objects will share a config again, so each restart of the controller can change the winner and reboot "
    "nodes beyond this plan; a rollout on the control plane causes such a restart"
)


def plan_restoration(given: PlanInput, repair: Repair, recorded: Sequence[RecordedStep]) -> Repair:
    """Fills in the repair that brings the owners back."""
    snapshot = given.snapshot
    try:
        steps = restore_owners(snapshot, recorded)
    except Conflict as conflict:
        return replace(repair, holds=(changed_since(conflict),))
    repair = guarded(snapshot, replace(repair, steps=tuple(steps)))
    lost = [
        done.step.ref.name for done in recorded if isinstance(done.step, RecordConfig) and done.step.was_deleted_before
    ]
    if not given.options.undo_unsafe and any(isinstance(step, Delete) for step in steps) and lost:
        reason = f"the nodes would lose the settings of {listing(lost)}: the controller had deleted it before the run"
        repair = replace(repair, holds=(*repair.holds, Hold(reason, UNSAFE, (True,))))
    touched, result = {ref for step in steps for ref in step.touches()}, after_steps(snapshot, steps)
    if any(owner.ref in touched and has_rivals(result, owner) for owner in all_owners(result)):
        repair = replace(repair, notes=(_FLAPPING,))
    for subject in KIND_OF_SUBJECT:
        owners = [*all_owners(snapshot, subject), *all_owners(result, subject)]
        keys = [key for owner in owners if owner.ref in touched for key in stated(owner.settings)]
        repair = with_settings_table(snapshot, repair, subject, keys) if keys else repair
    return repair


def concerns_owners(done: RecordedStep) -> bool:
    kinds_written = (*_OWNER_KINDS, kinds.MACHINE_CONFIG.name, kinds.POOL.name)
    written = type(done.step) in (Create, Delete, Patch) and done.step.touches()[0].kind in kinds_written
    return done.repair.stage == Stage.CONFIG and (written or isinstance(done.step, RecordConfig))


def restore_owners(snapshot: Snapshot, recorded: Sequence[RecordedStep]) -> list[Step]:
    """The steps that bring the owners back as they were.

    Raises Conflict where an object has changed since the run, or a later one would be displaced.
    """
    steps: list[Step] = []
    writes: dict[Ref, list[Step]] = {}
    originals: dict[Ref, KubeObject] = {}
    finalizers: list[Step] = []
    orphans = _recorded_orphans(recorded)
    for ref in dict.fromkeys(ref for done in recorded for ref in done.step.touches() if ref.kind in _OWNER_KINDS):
        own = [done for done in recorded if ref in done.step.touches()]
        if all(isinstance(done.step, Patch) for done in own):
            writes[ref] = _unpatch(snapshot, [done for done in own if not _is_finalizers(done)])
            finalizers += [step for done in own if _is_finalizers(done) for step in _refinalize(snapshot, done)]
            continue
        original = _original(own)
        removal, missing = _make_room(snapshot, ref, original, own, orphans)
        steps += removal
        if original and missing:
            originals[ref] = original
            writes[ref] = [Create.of(manifest_of(original, "finalizers"))]
    writes = {ref: planned for ref, planned in writes.items() if planned}
    if writes:
        steps += _in_winning_order(snapshot, steps, writes, originals, recorded)
    steps += _orphans_back(after_steps(snapshot, steps), orphans)
    steps = [*steps, *finalizers, *_labels_back(after_steps(snapshot, steps), recorded)]
    _spare_later_writes(snapshot, steps, recorded)
    return steps


def _spare_later_writes(snapshot: Snapshot, steps: list[Step], recorded: Sequence[RecordedStep]) -> None:
    # A bystander's config that is deleted on the way is written again, and so is no loss.
    whole = guarded(snapshot, Repair("", "", Stage.CONFIG, "", steps=tuple(steps))).steps
    displaced = list(displacements(snapshot, after_steps(snapshot, whole), recorded)) if steps else []
    if displaced:
        raise Conflict(f"{listing(displaced, 3)}, which is not of that run: remove it first, or revert by hand")


def _is_finalizers(done: RecordedStep) -> bool:
    return isinstance(done.step, Patch) and done.step.path == FINALIZERS


def _unpatch(snapshot: Snapshot, recorded: list[RecordedStep]) -> list[Step]:
    """The steps that revert the patches of one owner.

    A patch over which the run died has landed only if the object says so.
    """
    last = recorded[-1].step if recorded else None
    if isinstance(last, Patch) and not recorded[-1].certain and _holds_before(snapshot, last):
        recorded = recorded[:-1]
    patches = [done for done in net_patches(recorded) if isinstance(done.step, Patch)]
    effective = [done for done in patches if not is_same(*(done.step.diff() or (None, None)))]
    return [step for done in reversed(effective) for step in done.step.inverse(done.notes, snapshot) or ()]


def _holds_before(snapshot: Snapshot, patch: Patch) -> bool:
    target = snapshot.objects.get(patch.ref)
    return target is not None and is_same(Patch.of(target, patch.path, None).before, patch.before)


def _refinalize(snapshot: Snapshot, done: RecordedStep) -> list[Step]:
    """The step that puts an owner's finalizers back.

    The controller adds finalizers of its own, so only the removed ones are put back.
    """
    patch = done.step
    owner = snapshot.objects.get(patch.ref) if isinstance(patch, Patch) else None
    if not isinstance(patch, Patch) or owner is None or owner.uid != patch.uid:
        return []
    removed = set(patch.before) - set(patch.after or ()) - set(owner.finalizers)
    earlier = [name for name in patch.before if name in removed or name in owner.finalizers]
    return [Patch.of(owner, FINALIZERS, list(dict.fromkeys(earlier + owner.finalizers)))] if removed else []


def _original(recorded: list[RecordedStep]) -> KubeObject | None:
    """The object as it was before the run; None for one that the run created."""
    first = next(position for position, done in enumerate(recorded) if not isinstance(done.step, Patch))
    if not isinstance(recorded[first].step, Delete):
        return None
    raw = recorded[first].notes["object"]
    for done in reversed(recorded[:first]):
        if isinstance(done.step, Patch):
            raw = with_value(raw, done.step.path, done.step.before)
    return view(raw)


def _make_room(
    snapshot: Snapshot, ref: Ref, original: KubeObject | None, recorded: list[RecordedStep], orphans: Collection[Ref]
) -> tuple[list[Step], bool]:
    """The steps that remove what the run left under this name, and whether the original has to be created."""
    left = snapshot.changed([original.raw] if original else [], [ref])
    for done in recorded:
        left = done.step.apply(left)
    expected, current = left.objects.get(ref), snapshot.objects.get(ref)
    if current is None:
        if original and expected and recorded[-1].certain:
            raise Conflict(f"{ref} has been deleted since")
        return [], True
    if current.deleting:
        return [Delete.of(current)], True
    if _alike(current, original):
        return [], False
    if not _alike(current, expected) or not isinstance(current, CustomConfig):
        raise Conflict(f"{ref} has been {'changed' if expected else 'created anew'} since")
    return _removal(snapshot, current, orphans), True


def _removal(snapshot: Snapshot, owner: CustomConfig, orphans: Collection[Ref]) -> list[Step]:
    """The steps that delete an owner, and themselves delete those of its configs that come back as orphans.

    The controller deletes what a finalizer names once more when the owner is gone, which could hit the new copy.
    """
    stale = stale_finalizers(snapshot, owner)
    named = {name: snapshot.machine_configs.get(finalizer_target(snapshot, name)) for name in owner.finalizers}
    returning = {
        name: config for name, config in named.items() if name not in stale and config and config.ref in orphans
    }
    kept = [name for name in owner.finalizers if name not in stale and name not in returning]
    unhooking = [Patch.of(owner, FINALIZERS, kept or None)] if kept != owner.finalizers else []
    return [*unhooking, Delete.of(owner), *map(Delete.of, returning.values())]


def _alike(one: KubeObject, other: KubeObject | None) -> bool:
    """Whether two owners state the same. Some controllers pad a spec with zero values."""
    if not isinstance(one, CustomConfig) or not isinstance(other, CustomConfig):
        return False
    return is_same(one.selector, other.selector) and same_settings(stated(one.settings), stated(other.settings))


def _in_winning_order(
    snapshot: Snapshot,
    earlier: list[Step],
    writes: dict[Ref, list[Step]],
    originals: dict[Ref, KubeObject],
    recorded: Sequence[RecordedStep],
) -> list[Step]:
    """Orders the writes so that the same owner ends in force.

    By suffix, and where several owners write one config, the one that was in force after the others.
    """

    def rank(ref: Ref) -> tuple[bool, str, Ref]:
        owner = originals.get(ref) or snapshot.objects[ref]
        return isinstance(owner, CustomConfig) and owner.failed, str(owner.annotations.get(SUFFIX) or ""), ref

    order = sorted(writes, key=rank)
    restored = after_steps(snapshot, [*earlier, *(step for ref in order for step in writes[ref])])
    contests = [
        contest for done in recorded if isinstance(done.step, RecordConfig) for contest in _contest(restored, done.step)
    ]
    for winner, rivals in contests * len(contests):
        if any(rival in order[order.index(winner) if winner in order else 0 :] for rival in rivals):
            order = [*(ref for ref in order if ref != winner), winner]
    steps: list[Step] = []
    for ref in order:
        owner = CustomConfig(restored.objects[ref].raw)
        if ref not in writes:
            steps += resync(owner)
        else:
            steps += [*writes[ref], *([] if owner.failed or refusal(restored, owner) else [Generated(ref)])]
    return steps


def _contest(restored: Snapshot, record: RecordConfig) -> list[tuple[Ref, list[Ref]]]:
    name = parse_generated_name(record.ref.name)
    pool = restored.pools.get(name.pool) if name and record.winner else None
    if not name or not pool:
        return []
    owners = owners_for(restored, pool, name.subject)
    writers = [owner.ref for owner in owners if config_name(restored, owner, pool) == record.ref.name]
    return [(ref, [rival for rival in writers if rival != ref]) for ref in writers if ref.name == record.winner]


def _recorded_orphans(recorded: Sequence[RecordedStep]) -> dict[Ref, Json]:
    """The manifests of the orphans that the run adopted or deleted."""
    manifests: dict[Ref, Json] = {}
    for done in recorded:
        step = done.step
        if isinstance(step, RecordConfig) and step.manifest:
            manifests.setdefault(step.ref, step.manifest)
        elif isinstance(step, Delete) and step.ref.kind == kinds.MACHINE_CONFIG.name:
            manifests.setdefault(step.ref, manifest_of(view(done.notes["object"]), "ownerReferences"))
    return manifests


def _orphans_back(result: Snapshot, manifests: dict[Ref, Json]) -> list[Step]:
    """The steps that create the deleted orphans again.

    Last, since the sync of any owner would delete an outdated one again.
    """
    steps: list[Step] = []
    for ref, manifest in manifests.items():
        if ref not in result.objects:
            owners = settable_owners(result, view(manifest))
            steps.append(Create.of(with_value(manifest, ["metadata", "ownerReferences"], owners or None)))
    return steps


def _labels_back(result: Snapshot, recorded: Sequence[RecordedStep]) -> list[Step]:
    """The steps that remove the run's labels from pools.

    A label that the run gave a pool stays if an owner has come to depend on it.
    """
    steps: list[Step] = []
    for done in recorded:
        patch = done.step
        pool = result.objects.get(patch.ref) if isinstance(patch, Patch) and patch.ref.kind == kinds.POOL.name else None
        if pool and isinstance(patch, Patch):
            bare = {key: value for key, value in pool.labels.items() if key != patch.path[-1]}
            if all(selects(owner.selector, bare) == owner.selects(pool) for owner in all_owners(result)):
                steps += patch.inverse(done.notes, result) or []
    return steps

"""revert_change: takes back the change to the object that a finding blames."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..._base.errors import Conflict
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._kube import kinds
from ..._kube.objects import Json, KubeObject, Ref
from ..._mco.custom_configs import KIND_OF_SUBJECT, CustomConfig
from ..._mco.generators.effective_settings import consumers
from ..._mco.generators.ownership import owners_for, pools_of
from ..._mco.generators.settings import name_of, stated
from ..._mco.keepers import keeper_of, manager_of
from ..._mco.machine_configs import MachineConfig
from ..._mco.pools import Pool
from ..._mco.render.config_diff import RESPELLED, diff_configs
from ..._mco.render.rendering import merge_sources, sources_of
from ..._mco.snapshot import Snapshot, view
from ..._planning.plan import after_repairs
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..._planning.steps import Create, Delete, Patch, Step, is_same
from ..custom_configs.side_effects import guarded
from ..custom_configs.steps import Generated, manifest_of
from ..preflight.source_changes import at_the_source, cleaned, proven
from ..registries.repairs import RegistriesGenerated, kept_image_notes
from .earlier import Unproven, earlier_spec

ROLE, VARIABLE = "revert_change", "mco_revert"
_KINDS = {kind.name for kind in (kinds.MACHINE_CONFIG, *KIND_OF_SUBJECT.values(), *kinds.MIRROR_KINDS, kinds.IMAGE)}


@dataclass(frozen=True)
class DeleteSource(Delete):
    op = "delete_source"

    def describe(self) -> str:
        return f"back up and delete {self.ref}"

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        present = snapshot.objects.get(self.ref)
        if present and not is_same(present.spec, self.spec):
            raise Conflict(f"{self.ref} has been created anew since")
        return [] if present else [Create.of(manifest_of(view(notes["object"])))]


@dataclass(frozen=True)
class RestoreSource(Patch):
    op = "restore_source"

    def describe(self) -> str:
        return f"give {self.ref} its earlier contents"


def plan_reverts(given: PlanInput) -> Iterator[Repair]:
    """A repair for each finding's first object, and for each further suspect that the operator names."""
    snapshot, blamed = given.snapshot, dict[Ref, list[Finding]]()
    for finding in given.diagnosis.findings:
        for ref in finding.objects if finding.severity != Severity.INFO else ():
            item = snapshot.objects.get(ref)
            if item and _is_source(item) and (_is_named(given, ref) or _is_culprit(snapshot, finding, item)):
                blamed.setdefault(ref, []).append(finding)
    for ref, findings in blamed.items():
        yield _reverting(given, snapshot.objects[ref], findings)


def _is_source(item: KubeObject) -> bool:
    by_controller = isinstance(item, MachineConfig) and (item.rendered or item.controller_hash or item.generated)
    return item.ref.kind in _KINDS and not by_controller and not item.deleting


def _is_named(given: PlanInput, ref: Ref) -> bool:
    return str(ref).lower() in (name.lower() for name in given.options.revert)


def _is_culprit(snapshot: Snapshot, finding: Finding, item: KubeObject) -> bool:
    """The Image's faulty entries and an owner's rivals have repairs of their own, which lose less."""
    if Trait.BLAMES_CHANGE not in finding.traits or finding.caused_by or finding.objects[0] != item.ref:
        return False
    if item.ref.kind == kinds.IMAGE.name:
        return bool(finding.names(kinds.NODE.name))
    return not (isinstance(item, CustomConfig) and item.failed and _shares_a_pool(snapshot, item))


def _shares_a_pool(snapshot: Snapshot, owner: CustomConfig) -> bool:
    return any(len(owners_for(snapshot, pool, owner.subject)) > 1 for pool in pools_of(snapshot, owner))


def _pools_reached(snapshot: Snapshot, item: KubeObject) -> list[Pool]:
    if isinstance(item, MachineConfig):
        return [pool for pool in snapshot.pools.values() if pool.consumes(item)]
    return (
        consumers(snapshot, *pools_of(snapshot, item))
        if isinstance(item, CustomConfig)
        else list(snapshot.pools.values())
    )


def _reverting(given: PlanInput, item: KubeObject, findings: Sequence[Finding]) -> Repair:
    snapshot, pools = given.snapshot, _pools_reached(given.snapshot, item)
    blank = Repair(
        ROLE,
        str(item.ref),
        Stage.CONFIG,
        f"Take back the change to {item.ref}",
        findings=tuple(finding.id for finding in findings),
        pools=tuple(pool.name for pool in pools),
    )
    try:
        repair = _proven(given, blank, item, pools)
    except Unproven as why:
        return replace(blank, holds=(Hold(f"what {item.ref} said before is not known, since {why}. {_loss(item)}"),))
    keeper = keeper_of(snapshot, item.ref) or manager_of(item)
    if keeper and item.ref.kind != kinds.IMAGE.name:
        return _for_its_keeper(given, repair, item, str(keeper))
    deletes = isinstance(repair.steps[0], Delete)
    warning = (
        f"this deletes {item.ref}; the run's journal keeps a copy"
        if deletes
        else f"this overwrites {item.ref} with its earlier contents"
    )
    unnamed = Hold(f"{item.ref} is someone's own object", VARIABLE, ([str(item.ref)],), warning=warning)
    notes = kept_image_notes(snapshot) if item.ref.kind == kinds.IMAGE.name else []
    return replace(
        repair, holds=(*repair.holds, *([] if _is_named(given, item.ref) else [unnamed])), notes=(*repair.notes, *notes)
    )


def _proven(given: PlanInput, blank: Repair, item: KubeObject, pools: Sequence[Pool]) -> Repair:
    """The repair with its steps. Raises Unproven unless they lead back to the last good config."""
    snapshot = given.snapshot
    bad = given.judge(snapshot).bad_configs
    known = {pool: good for pool in pools if pool.current not in bad and (good := snapshot.body_of(pool.current))}
    # A pool that has finished this rollout, as one without nodes does at once, no longer has the earlier config.
    behind = {pool: good for pool, good in known.items() if pool.current != pool.target}
    witnesses = behind or known
    if pools and not witnesses:
        raise Unproven("no pool has a last good config at hand")
    spec = next((earlier_spec(snapshot, item, pool, good) for pool, good in witnesses.items()), None)
    if spec is not None and (item.generation == 1 or is_same(spec, item.spec)):
        raise Unproven("the last good config has it as it is now")
    repair = _with_steps(snapshot, blank, item, spec)
    if spec is not None:
        _require_match(snapshot, repair, witnesses)
    return repair


def _with_steps(snapshot: Snapshot, blank: Repair, item: KubeObject, spec: Json | None) -> Repair:
    if spec is None:
        blank = replace(blank, summary=f"Delete {item.ref}, which the last good config does not have")
    if isinstance(item, CustomConfig):
        steps: list[Step] = [Delete.of(item)] if spec is None else [Patch.of(item, ["spec"], spec), Generated(item.ref)]
        return guarded(snapshot, replace(blank, steps=tuple(steps)))
    step = DeleteSource.of(item) if spec is None else RestoreSource.of(item, ["spec"], spec)
    return replace(blank, steps=(step,), checks=() if isinstance(item, MachineConfig) else (RegistriesGenerated(),))


def _require_match(snapshot: Snapshot, repair: Repair, witnesses: Mapping[Pool, MachineConfig]) -> None:
    """Every part that the repair changes must end as the good config has it."""
    result = after_repairs(snapshot, [repair])
    for pool, good in witnesses.items():
        now, then = (merge_sources(state, sources_of(state, pool), pool) for state in (snapshot, result))
        changed = {change[:2] for change in diff_configs(now, then).changes}
        odd = [
            change for change in diff_configs(good, then).changes if change[:2] in changed and change.how != RESPELLED
        ]
        if odd:
            raise Unproven(f"{listing(odd, 3)} of {good.name} cannot be traced to it alone")


def _loss(item: KubeObject) -> str:
    if isinstance(item, MachineConfig):
        what = listing(diff_configs(MachineConfig({"spec": {"config": {}}}), item).changes)
    else:
        what = listing(map(name_of, stated(item.settings))) if isinstance(item, CustomConfig) else "all of its entries"
    return f"Correct it by hand: to delete it would lose {what or 'nothing that can be read'}"


def _for_its_keeper(given: PlanInput, repair: Repair, item: KubeObject, keeper: str) -> Repair:
    step = repair.steps[0]
    held = replace(
        repair,
        steps=(),
        holds=(Hold(f"{item.ref} belongs to {keeper}, which would undo any edit: take the change back there"),),
    )
    if item.owners:
        return held
    if not isinstance(step, Patch):
        return proven(given, at_the_source(held, [], [item.ref]))
    # A MachineConfig's contents may be secret, and Git has the earlier ones.
    manifest = cleaned({**manifest_of(item), "spec": step.after})
    return held if isinstance(item, MachineConfig) else proven(given, at_the_source(held, [manifest], []))

"""fix_generated_configs, first part: orphans are adopted or deleted, and stale finalizers removed."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.text import listing
from ..._kube.kinds import MACHINE_CONFIG
from ..._mco.custom_configs import KIND_OF_SUBJECT
from ..._mco.generators.deleted_orphans import all_orphans
from ..._mco.generators.generation import doomed_by_cleanup
from ..._mco.generators.ownership import (
    Orphan,
    all_owners,
    config_of,
    owners_for,
    pools_of,
    stale_finalizers,
)
from ..._mco.keepers import manager_of
from ..._mco.pools import Pool
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..preflight.source_changes import proven
from .consolidation import consolidate, linked_pools
from .generated_rules import FINALIZER_STALE, GENERATED_CONFIG_ORPHANED, GENERATED_CONFIG_STALE
from .steps import drop_finalizers

ROLE = "fix_generated_configs"


def plan_orphans(given: PlanInput) -> Iterator[Repair]:
    snapshot = given.snapshot
    wanted = {finding.key for finding in given.diagnosis.of(GENERATED_CONFIG_ORPHANED)}
    for subject in KIND_OF_SUBJECT:
        found = [orphan for orphan in all_orphans(snapshot, subject) if orphan.config.name in wanted]
        for group in _groups(snapshot, found):
            yield _repair(given, subject, group)


def _repair(given: PlanInput, subject: str, group: list[Orphan]) -> Repair:
    snapshot = given.snapshot
    # What an owner wrote under an earlier name is only an old copy of its settings.
    adopted = [orphan for orphan in group if given.options.orphans == "adopt" and not orphan.superseded]
    dropped = [orphan for orphan in group if orphan not in adopted]
    names = [orphan.config.name for orphan in group]
    aims = [
        f"give the settings of {listing(item.config.name for item in adopted)} an owner" if adopted else "",
        f"delete {listing(item.config.name for item in dropped)}, settings and all" if dropped else "",
    ]
    candidates = given.diagnosis.of(GENERATED_CONFIG_ORPHANED, GENERATED_CONFIG_STALE, FINALIZER_STALE)
    cured = tuple(finding.id for finding in candidates if set(finding.names(MACHINE_CONFIG.name)) <= set(names))
    blank = Repair(ROLE, "+".join(names), Stage.CONFIG, "; ".join(filter(None, aims)), findings=cured)
    pools = [orphan.pool for orphan in group if orphan in adopted or _is_claimed(snapshot, orphan)]
    linked = linked_pools(snapshot, subject, pools)
    return proven(given, consolidate(snapshot, given.options, blank, subject, linked, adopted, dropped))


def _is_claimed(snapshot: Snapshot, orphan: Orphan) -> bool:
    """Whether an owner of its pool writes that very name, and so has to write it again."""
    owners = owners_for(snapshot, orphan.pool, orphan.subject)
    return any(config_of(snapshot, owner, orphan.pool) is orphan.config for owner in owners)


def _groups(snapshot: Snapshot, found: list[Orphan]) -> list[list[Orphan]]:
    """Splits the orphans into one group for each repair.

    Orphans go together where repairing one would touch the other, or an object that the other needs.
    """
    groups: list[tuple[set[str], list[Orphan]]] = []
    for orphan in found:
        ties, members = _ties(snapshot, orphan), [orphan]
        for group in [group for group in groups if group[0] & ties]:
            groups.remove(group)
            ties, members = ties | group[0], group[1] + members
        groups.append((ties, members))
    return [sorted(members, key=lambda orphan: orphan.config.name) for ties, members in groups]


def _ties(snapshot: Snapshot, orphan: Orphan) -> set[str]:
    pools: list[Pool] = linked_pools(snapshot, orphan.subject, [orphan.pool])
    owners = [
        owner
        for owner in all_owners(snapshot, orphan.subject)
        if owner is orphan.owner
        or orphan.config.name in owner.finalizers
        or set(pools_of(snapshot, owner)) & set(pools)
    ]
    # The first sync of any owner deletes all outdated configs at once.
    sweep = ["the clean-up"] if doomed_by_cleanup(snapshot, orphan.subject) else []
    return {*(str(item.ref) for item in (*pools, *owners)), *sweep}


def plan_finalizers(given: PlanInput) -> Iterator[Repair]:
    """Plans the removal of stale finalizers.

    No config changes, so no pool is paused. A finalizer for an orphan is left to that orphan's repair.
    """
    snapshot = given.snapshot
    waiting = {finding.key for finding in given.diagnosis.of(GENERATED_CONFIG_ORPHANED)}
    findings = {finding.objects[0]: finding for finding in given.diagnosis.of(FINALIZER_STALE)}
    for owner in all_owners(snapshot):
        names = sorted(set(stale_finalizers(snapshot, owner).values()) - waiting)
        if owner.ref in findings and names:
            manager = manager_of(owner)
            yield Repair(
                ROLE,
                f"finalizers/{owner.ref}",
                Stage.CONFIG,
                f"remove the finalizer {listing(names)} from {owner.ref}",
                findings=(findings[owner.ref].id,),
                steps=tuple(drop_finalizers(snapshot, owner, names)),
                holds=(Hold(f"{owner.ref} belongs to {manager}: remove the finalizer by hand"),) if manager else (),
            )

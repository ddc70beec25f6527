"""Leaves each of some pools with exactly one owner, which holds all that was written for it.

Owners are deleted before anything is written, since a finalizer deletes a config whoever has written it last.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..._base.options import Options
from ..._base.text import listing
from ..._kube.objects import Json, dig_text
from ..._mco.custom_configs import KIND_OF_SUBJECT, POOL_SELECTOR, CustomConfig
from ..._mco.generators import kubelet_checks
from ..._mco.generators.effective_settings import consumers, lost_settings, running_values
from ..._mco.generators.generators import GENERATORS, SECTIONS, invalid_reason
from ..._mco.generators.ownership import (
    SUFFIX,
    Orphan,
    all_owners,
    base_name,
    config_name,
    config_of,
    owners_for,
    owns,
    pools_of,
    suffix_of,
)
from ..._mco.generators.settings import Settings, nest, same_settings, stated
from ..._mco.keepers import manager_of
from ..._mco.machine_configs import KUBELET
from ..._mco.pools import Pool
from ..._mco.releases import Behaviour
from ..._mco.render.controller_build import is_outdated
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, Repair
from ..._planning.steps import Create, Delete, Patch, Step
from .handing_over import handed_over
from .orphan_guard import ORPHANS_DELETED
from .pool_selector import selector_for
from .setting_merge import OVERRIDES, disagreement, merge_settings, overrides_for, suggestions
from .side_effects import guarded, names_of, with_settings_table
from .steps import Generated, RecordConfig, drop_finalizers, manifest_of, resync


@dataclass
class _Share:
    """One pool's part: what is written for it now, and the one owner that it ends with."""

    pool: Pool
    owners: list[CustomConfig]
    orphans: list[Orphan]
    written: dict[str, Settings] = field(default_factory=dict)
    manifest: Json = field(default_factory=dict)
    # The owner that stays as the same object, if one does.
    kept: CustomConfig | None = None
    # The name of the MachineConfig that the pool ends with.
    config: str = ""


def linked_pools(snapshot: Snapshot, subject: str, pools: Iterable[Pool]) -> list[Pool]:
    """These pools, and all that share an owner with them, however indirectly."""
    found = {pool.name: pool for pool in pools}
    queue = list(found.values())
    for pool in queue:
        for other in (other for owner in owners_for(snapshot, pool, subject) for other in pools_of(snapshot, owner)):
            if other.name not in found:
                found[other.name] = other
                queue.append(other)
    return [found[name] for name in sorted(found)]


def consolidate(
    snapshot: Snapshot,
    options: Options,
    blank: Repair,
    subject: str,
    pools: Sequence[Pool],
    adopted: Sequence[Orphan] = (),
    dropped: Sequence[Orphan] = (),
) -> Repair:
    """Fills in `blank`. `pools` must be closed under linked_pools, and include the pools of the adopted orphans."""
    return _Consolidation(snapshot, options, subject, pools, adopted, dropped).repair(blank)


class _Consolidation:
    def __init__(
        self,
        snapshot: Snapshot,
        options: Options,
        subject: str,
        pools: Sequence[Pool],
        adopted: Sequence[Orphan],
        dropped: Sequence[Orphan],
    ) -> None:
        self.snapshot, self.options, self.subject = snapshot, options, subject
        self.generator, self.kind = GENERATORS[subject], KIND_OF_SUBJECT[subject]
        self.orphans = [*adopted, *dropped]
        self.holds: list[Hold] = []
        self.notes: list[str] = []
        self.labelling: list[Step] = []
        self.shares = [
            _Share(pool, owners_for(snapshot, pool, subject), [item for item in adopted if item.pool is pool])
            for pool in pools
        ]
        self.names: set[str] = set()
        given = options.kubelet_overrides
        if self.shares and given and given.keys().isdisjoint(snapshot.pools):
            self.holds.append(Hold(f"{OVERRIDES} names no pool of this cluster: {listing(given)}", OVERRIDES))
        for share in self.shares:
            self._choose_owner(share, self._merge(share))
        kept = [share.kept for share in self.shares]
        involved = {owner.name: owner for share in self.shares for owner in share.owners}
        involved.update((owner.name, owner) for owner in all_owners(snapshot, subject) if owner.name in self.names)
        # A failing owner is retried, and would take the room that the first deletion makes.
        self.losers = sorted((owner for owner in involved.values() if owner not in kept), key=lambda o: not o.failed)

    def repair(self, blank: Repair) -> Repair:
        reached = consumers(self.snapshot, *(item.pool for item in self.shares), *(item.pool for item in self.orphans))
        steps = () if self.holds else tuple(self._steps())
        manifests = [] if self.holds else [share.manifest for share in self.shares]
        repair = replace(
            blank,
            steps=steps,
            pools=names_of(reached),
            holds=tuple(self.holds),
            notes=(*blank.notes, *self.notes),
            details={"manifests": manifests},
        )
        if not steps:
            return repair
        repair = guarded(self.snapshot, repair, [orphan.config.name for orphan in self.orphans])
        written = [settings for share in self.shares for settings in share.written.values()]
        written += [stated(_settings_of(manifest)) for manifest in manifests]
        written += [self._recover(orphan) or {} for orphan in self.orphans]
        repair = with_settings_table(self.snapshot, repair, self.subject, (key for part in written for key in part))
        return self._held_for_managers(repair)

    def _recover(self, orphan: Orphan) -> Settings | None:
        outdated = is_outdated(self.snapshot, orphan.config)
        return self.generator.recover(self.snapshot, orphan.config, orphan.pool.name, outdated)

    def _merge(self, share: _Share) -> Settings:
        pool, given = share.pool, self.options.kubelet_overrides
        share.written = {owner.name: stated(owner.settings) for owner in share.owners}
        for orphan in share.orphans:
            recovered = self._recover(orphan)
            if recovered is None:
                reason = f"the settings of {orphan.config.name} cannot be told from the release's defaults"
                self.holds.append(Hold(reason, "mco_orphans", ("delete",), warning=ORPHANS_DELETED))
            share.written[orphan.config.name] = recovered or {}
        overrides = overrides_for(given, pool.name, self.subject, share.written)
        merged = merge_settings(share.written, overrides, partial(running_values, self.snapshot, pool, self.subject))
        self.notes += [f"pool {pool.name}: {decision}" for decision in merged.decisions]
        if merged.undecided:
            disputes = "; ".join(disagreement(key, values) for key, values in merged.undecided.items())
            reason = f"pool {pool.name}: {disputes}; and the nodes do not all run one of these"
            self.holds.append(Hold(reason, OVERRIDES, suggestions(given, pool.name, merged.undecided)))
        elif invalid := self._invalid(pool, merged.settings):
            reason = f"pool {pool.name}: the merge would be invalid: {invalid}. An override of null drops a setting"
            self.holds.append(Hold(reason, OVERRIDES))
        return merged.settings

    def _invalid(self, pool: Pool, settings: Settings) -> str:
        refused = invalid_reason(self.snapshot, self.subject, settings, [pool.name])
        return refused or (kubelet_checks.unworkable_reason(settings) if self.subject == KUBELET else "")

    def _choose_owner(self, share: _Share, settings: Settings) -> None:
        snapshot, pool = self.snapshot, share.pool
        model = self._model_for(share)
        own = model is not None and pools_of(snapshot, model) == [pool]
        unchanged = model is not None and same_settings(stated(model.settings), settings)
        selector, labelling = (model.selector, []) if model and own else selector_for(snapshot, pool)
        self.labelling += labelling
        spec = {POOL_SELECTOR: selector, SECTIONS[self.subject]: {}, **nest(settings)}
        if model and unchanged:
            spec = {**model.spec, POOL_SELECTOR: selector}
        # Without observedGeneration only a new object can show that the controller has handled it.
        editable = model is not None and bool(model.status.get("observedGeneration")) and not model.failed
        share.kept = model if own and (unchanged or editable) else None
        inherited = share.orphans[-1].config.generated if share.orphans and not share.owners else None
        suffix = suffix_of(snapshot, share.kept, pool) if share.kept else inherited.suffix if inherited else 0
        share.config = base_name(snapshot, pool, self.subject) + (f"-{suffix}" if suffix else "")
        metadata = self._metadata(share, model, suffix)
        share.manifest = {
            "apiVersion": self.kind.api_version,
            "kind": self.kind.name,
            "metadata": metadata,
            "spec": spec,
        }

    def _model_for(self, share: _Share) -> CustomConfig | None:
        """The owner whose name and labels live on: the pool's first, or one that has lost its pool's label."""
        snapshot = self.snapshot

        def rank(owner: CustomConfig) -> tuple[bool, bool, bool, bool, int, str, str]:
            shared = len(pools_of(snapshot, owner)) > 1
            created = dig_text(owner.metadata, "creationTimestamp")
            return (
                not owner.owners,
                not manager_of(owner),
                shared,
                owner.failed,
                suffix_of(snapshot, owner, share.pool),
                created,
                owner.name,
            )

        adrift = [
            orphan.owner
            for orphan in share.orphans
            if orphan.owner and not pools_of(snapshot, orphan.owner) and not manager_of(orphan.owner)
            if same_settings(stated(orphan.owner.settings), share.written[orphan.config.name])
        ]
        return min(share.owners or adrift, key=rank, default=None)

    def _metadata(self, share: _Share, model: CustomConfig | None, suffix: int) -> Json:
        metadata = manifest_of(model)["metadata"] if model else {}
        name = model.name if model and model.name not in self.names else self._new_name(share, model)
        self.names.add(name)
        annotations = {key: value for key, value in metadata.pop("annotations", {}).items() if key != SUFFIX}
        # Where the controller has to add the suffix, it drops all other annotations. Older ones choke on an empty one.
        if self.snapshot.has(Behaviour.GENERATED_NAME_SUFFIXES if suffix else Behaviour.EMPTY_SUFFIX_ACCEPTED):
            annotations[SUFFIX] = str(suffix or "")
        return {**metadata, "name": name, **({"annotations": annotations} if annotations else {})}

    def _new_name(self, share: _Share, model: CustomConfig | None) -> str:
        former = [dig_text(owner, "name") for orphan in share.orphans for owner in orphan.config.owners]
        stem = (
            f"{(model.name if model else next(iter(former), f'adopted-{self.subject}'))[:180]}-{share.pool.name[:63]}"
        )
        taken = {owner.name for owner in self.snapshot.custom_configs(self.kind)} | self.names
        return next(name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken)

    def _steps(self) -> list[Step]:
        snapshot = self.snapshot
        present = [orphan for orphan in self.orphans if not orphan.gone]
        steps: list[Step] = [RecordConfig.orphan(orphan.config) for orphan in present]
        steps += [RecordConfig(item.config.ref, {}) for share in self.shares for item in share.orphans if item.gone]
        steps += [record for share in self.shares for record in self._winners(share)]
        steps += self.labelling
        names = [orphan.config.name for orphan in self.orphans]
        for owner in all_owners(snapshot, self.subject):
            if owner in self.losers:
                steps += drop_finalizers(snapshot, owner)
            elif not manager_of(owner):
                steps += drop_finalizers(snapshot, owner, names)
        # The garbage collector would delete these along with their owners, at a moment of its own choosing.
        doomed = [orphan for orphan in present if orphan.owner in self.losers]
        steps += [Delete.of(item) for item in (*(orphan.config for orphan in doomed), *self.losers)]
        for share in self.shares:
            steps += self._write(share)
        taken_over = {share.config for share in self.shares}
        left = [orphan.config for orphan in present if orphan not in doomed]
        return steps + [Delete.of(config) for config in left if config.name not in taken_over]

    def _winners(self, share: _Share) -> list[Step]:
        """For each config that several owners write, the one whose settings are in force."""
        records: list[Step] = []
        for name in sorted({config_name(self.snapshot, owner, share.pool) for owner in share.owners}):
            rivals = [owner for owner in share.owners if config_name(self.snapshot, owner, share.pool) == name]
            config = self.snapshot.machine_configs.get(name)
            if config and len(rivals) > 1:
                ranked = [
                    (bool(lost_settings(self.snapshot, share.pool, o)), not owns(o, config), o.name) for o in rivals
                ]
                records.append(RecordConfig(config.ref, {}, min(ranked)[-1]))
        return records

    def _write(self, share: _Share) -> list[Step]:
        kept = share.kept
        if kept is None:
            create = Create.of(share.manifest)
            return [create, Generated(create.ref)]
        if kept.spec != share.manifest["spec"]:
            return [Patch.of(kept, ["spec"], share.manifest["spec"]), Generated(kept.ref)]
        config = config_of(self.snapshot, kept, share.pool)
        intact = (
            config and config.name == share.config and owns(kept, config) and not is_outdated(self.snapshot, config)
        )
        return [] if intact and not any(share.config in loser.finalizers for loser in self.losers) else resync(kept)

    def _held_for_managers(self, repair: Repair) -> Repair:
        touched = {ref for step in repair.steps for ref in step.touches()}
        managed = [owner for owner in all_owners(self.snapshot) if owner.ref in touched and manager_of(owner)]
        if not managed:
            return repair
        owned = listing(f"{owner.ref} belongs to {manager_of(owner)}" for owner in managed)
        gone = sorted((owner for owner in self.losers if owner.name not in self.names), key=self._merge_order)
        hold = Hold(f"{owned}, which would undo any edit: change the source")
        held = replace(repair, steps=(), holds=(*repair.holds, hold))
        return handed_over(
            self.snapshot, held, [share.manifest for share in self.shares], [owner.ref for owner in gone]
        )

    def _merge_order(self, owner: CustomConfig) -> int:
        """Deleted in this order, only the last deletion changes what the nodes get."""
        return max((suffix_of(self.snapshot, owner, pool) for pool in pools_of(self.snapshot, owner)), default=0)


def _settings_of(manifest: Json) -> Json:
    return CustomConfig(manifest).settings

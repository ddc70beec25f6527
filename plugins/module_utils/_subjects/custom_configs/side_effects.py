"""What writes to owners do beyond their aim, and what they change for each pool."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..._kube.objects import Json
from ..._mco.custom_configs import KIND_OF_SUBJECT, CustomConfig
from ..._mco.generators import kubelet_files
from ..._mco.generators.effective_settings import consumers, running_configs, source_of
from ..._mco.generators.generation import refusal, regenerate_custom_configs
from ..._mco.generators.generators import GENERATORS
from ..._mco.generators.ownership import (
    SUFFIX,
    all_owners,
    config_name,
    config_of,
    generated_configs,
    orphans,
    owners_for,
    pools_of,
)
from ..._mco.generators.settings import TLS_PROFILE, Key, name_of, same_value, shown, stated
from ..._mco.keepers import manager_of
from ..._mco.machine_configs import MachineConfig
from ..._mco.pools import Pool
from ..._mco.releases import Behaviour
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, Repair
from ..._planning.steps import Step
from .steps import resync


def after_steps(snapshot: Snapshot, steps: Iterable[Step]) -> Snapshot:
    written = snapshot
    for step in steps:
        written = step.apply(written)
    return regenerate_custom_configs(snapshot, written)


def has_rivals(snapshot: Snapshot, owner: CustomConfig) -> bool:
    """Whether a fresh sync of this owner could change whose settings are in force."""
    for pool in pools_of(snapshot, owner):
        others = [other for other in owners_for(snapshot, pool, owner.subject) if other.name != owner.name]
        # Old controllers give an owner without a recorded suffix a new one at each sync.
        renumbered = others and SUFFIX not in owner.annotations and not snapshot.has(Behaviour.EMPTY_SUFFIX_RECORDED)
        name = config_name(snapshot, owner, pool)
        if renumbered or any(config_name(snapshot, other, pool) == name for other in others):
            return True
    return False


def guarded(snapshot: Snapshot, repair: Repair, given_up: Collection[str] = ()) -> Repair:
    """The repair, made to spare what it does not aim at, with every pool that it reaches.

    A finalizer, the garbage collector or the controller's clean-up can each delete a bystander's config. One that
    has an owner is written again; one that cannot be holds the repair, unless it is among `given_up`.
    """
    steps, holds = list(repair.steps), list(repair.holds)
    result = after_steps(snapshot, steps)
    pools = set(repair.pools)
    for subject in KIND_OF_SUBJECT:
        ownerless = {orphan.config.name for orphan in orphans(snapshot, subject)}
        for config, name in generated_configs(snapshot, subject):
            pool = snapshot.pools.get(name.pool)
            if pool is None or result.machine_configs.get(config.name) is config:
                continue
            pools.update(item.name for item in consumers(snapshot, pool))
            if config.name in ownerless and config.name not in given_up:
                holds.append(Hold(f"it would cost the orphan {config.name} its settings: fix_generated_configs first"))
            for owner in _owners_without_config(result, pool, subject, config.name):
                obstacle = _obstacle(result, owner)
                if obstacle:
                    holds.append(Hold(f"the controller would delete {config.name}, and {owner.ref} {obstacle}"))
                else:
                    steps += resync(owner)
                    result = after_steps(snapshot, steps)
                    pools.update(item.name for item in consumers(snapshot, *pools_of(result, owner)))
    return replace(repair, steps=tuple(steps), holds=tuple(dict.fromkeys(holds)), pools=tuple(sorted(pools)))


def _owners_without_config(result: Snapshot, pool: Pool, subject: str, name: str) -> list[CustomConfig]:
    owners = owners_for(result, pool, subject)
    return [
        owner for owner in owners if config_name(result, owner, pool) == name and not config_of(result, owner, pool)
    ]


def _obstacle(snapshot: Snapshot, owner: CustomConfig) -> str:
    if manager_of(owner):
        return f"belongs to {manager_of(owner)}"
    if has_rivals(snapshot, owner):
        return "shares its pool with others: merge_kubelet_configs first"
    error = refusal(snapshot, owner)
    return f"cannot write it again: {error}" if error else ""


def with_settings_table(snapshot: Snapshot, repair: Repair, subject: str, keys: Iterable[Key]) -> Repair:
    """Adds each setting's value on the nodes today and after the repair, for every pool that it reaches."""
    result, ordered = after_steps(snapshot, repair.steps), sorted(set(keys))
    rows: list[Json] = list(repair.details.get("settings", ()))
    notes = []
    for pool in (pool for pool in result.pools.values() if pool.name in repair.pools):
        today, changes = running_configs(snapshot, pool)[0], []
        for key in ordered:
            before = _value(today or source_of(snapshot, pool, subject, key), subject, key)
            after = _value(source_of(result, pool, subject, key), subject, key)
            rows.append({"pool": pool.name, "setting": name_of(key), "before": before, "after": after})
            if not same_value(key, before, after):
                changes.append(f"{name_of(key)} {_spoken(before)} -> {_spoken(after)}")
        notes.append(f"pool {pool.name}: {', '.join(changes) or 'no setting changes'}")
    return replace(repair, notes=(*repair.notes, *notes), details={**repair.details, "settings": rows})


def _value(config: MachineConfig | None, subject: str, key: Key) -> Any:
    found = GENERATORS[subject].read(config) if config else {}
    return found.get(kubelet_files.TLS_VERSION if key == TLS_PROFILE else key)


def _spoken(value: Any) -> str:
    return "(default)" if value is None else shown(value)


def names_of(pools: Sequence[Pool]) -> tuple[str, ...]:
    return tuple(pool.name for pool in pools)


def with_all_settings(snapshot: Snapshot, repair: Repair) -> Repair:
    """Adds the settings table for every owner on the repair's pools."""
    result = after_steps(snapshot, repair.steps)
    for subject in KIND_OF_SUBJECT:
        keys = [
            key
            for state in (snapshot, result)
            for owner in all_owners(state, subject)
            if any(pool.name in repair.pools for pool in pools_of(state, owner))
            for key in stated(owner.settings)
        ]
        repair = with_settings_table(snapshot, repair, subject, keys) if keys else repair
    return repair

"""Which KubeletConfig or ContainerRuntimeConfig writes which MachineConfig, and what is left over."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from ..._kube.kinds import MCO_PREFIX
from ..._kube.objects import dig_list, dig_map, dig_text, parse_time
from ..custom_configs import KIND_OF_SUBJECT, CustomConfig
from ..daemon.progress import older_than
from ..machine_configs import GeneratedName, MachineConfig, parse_generated_name
from ..pools import Pool
from ..releases import Behaviour
from ..render.controller_build import CATCH_UP_SECONDS, is_outdated
from ..snapshot import Snapshot

SUFFIX = MCO_PREFIX + "mc-name-suffix"
MAX_SUFFIX = 9


class Orphan(NamedTuple):
    config: MachineConfig
    pool: Pool
    subject: str
    # The object that it names as its owner, if that still exists.
    owner: CustomConfig | None
    # The controller has deleted it, and `config` is pieced together from what the nodes run.
    gone: bool = False

    @property
    def superseded(self) -> bool:
        """Whether its owner still serves the pool, under another name."""
        return self.owner is not None and self.owner.selects(self.pool)


def all_owners(snapshot: Snapshot, *subjects: str) -> list[CustomConfig]:
    """The objects of these subjects, or of both, less those on their way out."""
    kinds = [KIND_OF_SUBJECT[subject] for subject in subjects or KIND_OF_SUBJECT]
    return [owner for kind in kinds for owner in snapshot.custom_configs(kind) if not owner.deleting]


def owners_for(snapshot: Snapshot, pool: Pool, subject: str) -> list[CustomConfig]:
    return [owner for owner in all_owners(snapshot, subject) if owner.selects(pool)]


def pools_of(snapshot: Snapshot, owner: CustomConfig) -> list[Pool]:
    return [pool for pool in snapshot.pools.values() if owner.selects(pool)]


def generated_configs(snapshot: Snapshot, subject: str) -> list[tuple[MachineConfig, GeneratedName]]:
    named = [(config, config.generated) for config in snapshot.source_configs]
    return [(config, name) for config, name in named if name and name.subject == subject]


def owns(owner: CustomConfig, config: MachineConfig) -> bool:
    """Whether the config names this owner. A trimmed dump may lack the UID on either side; the name then has to do."""
    named = [item for item in config.owners if (item.get("kind"), item.get("name")) == (owner.ref.kind, owner.name)]
    return any(not owner.uid or dig_text(item, "uid") in ("", owner.uid) for item in named)


def owner_of(snapshot: Snapshot, config: MachineConfig) -> CustomConfig | None:
    candidates = [owner for kind in KIND_OF_SUBJECT.values() for owner in snapshot.custom_configs(kind)]
    return next((owner for owner in candidates if owns(owner, config)), None)


def has_old_names(snapshot: Snapshot) -> bool:
    """Whether the controller puts the pool's UID into names. What it has written is the better witness."""
    if not snapshot.has(Behaviour.POOL_UID_IN_GENERATED_NAMES):
        return False
    current = (config.generated for config in snapshot.source_configs if not is_outdated(snapshot, config))
    return all(name.old_style for name in current if name)


def base_name(snapshot: Snapshot, pool: Pool, subject: str) -> str:
    return _old_name(snapshot, pool, subject) if has_old_names(snapshot) else f"99-{pool.name}-generated-{subject}"


def _old_name(snapshot: Snapshot, pool: Pool, subject: str) -> str:
    """The generated name with the pool's UID in it.

    Where a dump has lost that UID, its configs' names still hold it.
    """
    names = (config.generated for config in snapshot.source_configs)
    uid = pool.uid or next((name.pool_uid for name in names if name and name.pool == pool.name and name.old_style), "")
    return f"99-{pool.name}-{uid}-{subject}"


def suffix_of(snapshot: Snapshot, owner: CustomConfig, pool: Pool) -> int:
    """The suffix of the config that the owner writes for the pool; 0 for none. It may exceed MAX_SUFFIX."""
    if not snapshot.has(Behaviour.GENERATED_NAME_SUFFIXES):
        return 0
    if SUFFIX in owner.annotations:
        return _recorded_suffix(owner)
    names = filter(None, map(parse_generated_name, owner.finalizers))
    written = [name.suffix for name in names if name.pool == pool.name and not name.old_style]
    others = [other for other in owners_for(snapshot, pool, owner.subject) if other.name != owner.name]
    if written or not others:
        return max(written, default=0)
    return max(map(_recorded_suffix, others)) + 1


def _recorded_suffix(owner: CustomConfig) -> int:
    text = str(owner.annotations.get(SUFFIX) or "")
    return int(text) if text.isascii() and text.isdigit() else 0


def config_name(snapshot: Snapshot, owner: CustomConfig, pool: Pool) -> str:
    """The name of the config that the owner writes for the pool."""
    suffix = suffix_of(snapshot, owner, pool)
    return base_name(snapshot, pool, owner.subject) + (f"-{suffix}" if suffix else "")


def config_of(snapshot: Snapshot, owner: CustomConfig, pool: Pool) -> MachineConfig | None:
    """The config under that name, whoever wrote it last; or the one that an earlier release named otherwise."""
    config = snapshot.machine_configs.get(config_name(snapshot, owner, pool))
    return config or snapshot.machine_configs.get(_old_name(snapshot, pool, owner.subject))


def edited_at(owner: CustomConfig) -> datetime | None:
    """When the spec was last written, where that is on record."""
    entries = dig_list(owner.metadata, "managedFields")
    moments = [parse_time(entry.get("time")) for entry in entries if "f:spec" in dig_map(entry, "fieldsV1")]
    return max(filter(None, moments), default=None)


def is_pending(snapshot: Snapshot, owner: CustomConfig) -> bool:
    """Whether the controller has yet to handle the latest spec. Before 4.14 only the clock can tell."""
    if owner.outcome is None:
        return True
    if owner.status.get("observedGeneration") and owner.metadata.get("generation"):
        return not owner.observed
    edited, handled = edited_at(owner), owner.outcome.since
    if owner.metadata.get("generation") == 1 or older_than(snapshot, edited, CATCH_UP_SECONDS):
        return False
    return bool(edited and handled and edited > handled)


def was_just_edited(snapshot: Snapshot, owner: CustomConfig) -> bool:
    """Whether what it once wrote is about to be written anew. One with no status has had it trimmed, or is new."""
    return owner.outcome is not None and is_pending(snapshot, owner)


def orphans(snapshot: Snapshot, subject: str) -> list[Orphan]:
    """Generated configs that are in force, and that nothing will write again."""
    found = []
    for config, name in generated_configs(snapshot, subject):
        pool, owner = snapshot.pools.get(name.pool), owner_of(snapshot, config)
        if not pool or not (config.controller_hash or config.owners) or not pool.consumes(config):
            continue
        if owner and (owner.deleting or was_just_edited(snapshot, owner)):
            continue
        writers = [item for item in owners_for(snapshot, pool, subject) if config_of(snapshot, item, pool) is config]
        if not any(writer is owner or is_pending(snapshot, writer) for writer in writers):
            found.append(Orphan(config, pool, subject, owner))
    return found


def stale_finalizers(snapshot: Snapshot, owner: CustomConfig) -> dict[str, str]:
    """The finalizers that would delete what is not the owner's, each with the name of that config."""
    pools = pools_of(snapshot, owner)
    own = {config_name(snapshot, owner, pool) for pool in pools}
    own.update(config.name for config in (config_of(snapshot, owner, pool) for pool in pools) if config)
    stale = {}
    for finalizer in owner.finalizers:
        target = finalizer_target(snapshot, finalizer)
        name = parse_generated_name(target)
        if not name or target in own or name.subject != owner.subject or name.pool not in snapshot.pools:
            continue
        # A name of the old style, once gone, is never used again.
        if target in snapshot.machine_configs or not name.old_style or has_old_names(snapshot):
            stale[finalizer] = target
    return stale


def finalizer_target(snapshot: Snapshot, finalizer: str) -> str:
    """The name of the config that a finalizer stands for. Some early releases wrote its UID instead."""
    return next((config.name for config in snapshot.source_configs if config.uid == finalizer), finalizer)

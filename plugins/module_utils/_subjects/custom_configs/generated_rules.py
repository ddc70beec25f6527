"""Generated MachineConfigs that are orphaned, outdated or missing, and the finalizers that endanger them."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.rule import Cause, Rule, Skipped, sharing
from ..._kube import kinds
from ..._kube.objects import Ref, dig_text
from ..._mco.custom_configs import KIND_OF_SUBJECT
from ..._mco.generators.deleted_orphans import all_orphans
from ..._mco.generators.effective_settings import consumers
from ..._mco.generators.generation import doomed_by_cleanup
from ..._mco.generators.generators import GENERATORS
from ..._mco.generators.ownership import Orphan, all_owners, owner_of, stale_finalizers, was_just_edited
from ..._mco.generators.registries import is_held_up_by_image
from ..._mco.generators.settings import spelled, stated
from ..._mco.generators.stale_configs import (
    controller_errors,
    missing_generated_configs,
    stale_configs,
    why_not_regenerated,
)
from ..._mco.machine_configs import MachineConfig
from ..._mco.pools import Pool
from ..._mco.releases import Behaviour
from ..._mco.render.controller_build import is_outdated, running_build, running_since
from ..._mco.snapshot import CONTROLLER, Snapshot
from ..operator.pod_rules import controller_down
from ..registries.rules import IMAGE_FAULTS
from .owner_rules import CUSTOM_CONFIG_FAILED, collected_subjects

GENERATED_CONFIG_ORPHANED, GENERATED_CONFIG_STALE, GENERATED_CONFIG_MISSING = (
    "generated_config_orphaned",
    "generated_config_stale",
    "generated_config_missing",
)
FINALIZER_STALE = "finalizer_stale"
_REQUIRED_FOR_UPGRADE = "operator.machineconfiguration.openshift.io/required-for-upgrade"


def _need_sources(snapshot: Snapshot) -> None:
    """Skips the rule if the dump has no source at all. One that is there can be judged without the others."""
    if not snapshot.source_configs and kinds.MACHINE_CONFIG not in snapshot.complete:
        raise Skipped(snapshot.gaps.get(kinds.MACHINE_CONFIG.name) or "the dump has no source MachineConfigs")


def find_orphans(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    _need_sources(snapshot)
    for subject in collected_subjects(snapshot):
        for orphan in all_orphans(snapshot, subject):
            config, pools = orphan.config, consumers(snapshot, orphan.pool)
            outdated = is_outdated(snapshot, config)
            settings = GENERATORS[subject].recover(snapshot, config, orphan.pool.name, outdated)
            kind = KIND_OF_SUBJECT[subject].name
            yield Finding(
                GENERATED_CONFIG_ORPHANED,
                config.name,
                Severity.CRITICAL if outdated and not orphan.gone and _blocks(snapshot, pools) else Severity.WARNING,
                (config.ref, *([orphan.owner.ref] if orphan.owner else []), *(pool.ref for pool in pools)),
                f"{config.name} still applies to pool {orphan.pool.name}, but {_abandonment(orphan)}",
                f"Give its settings a {kind} of their own (mco_orphans=adopt), or drop them (mco_orphans=delete).",
                (*([f"it sets {spelled(settings)}"] if settings else []), *_doubt(snapshot, orphan)),
                impact=_orphan_impact(snapshot, orphan),
                do_not="" if orphan.gone else "just delete it: the nodes would lose its settings and reboot",
                pools=tuple(pool.name for pool in pools),
            )


def _doubt(snapshot: Snapshot, orphan: Orphan) -> Iterator[str]:
    """Warns if the dump has no owner of the orphan's kind: there may be none, or none were asked for."""
    kind = KIND_OF_SUBJECT[orphan.subject]
    if not snapshot.live and orphan.config.owners and not all_owners(snapshot, orphan.subject):
        yield f"the dump has no {kind.name} at all: if they were not collected, check with `oc get {kind.plural}`"


def _abandonment(orphan: Orphan) -> str:
    if orphan.owner:
        verb = "writes another config for it now" if orphan.superseded else "no longer selects that pool"
        return f"its owner {orphan.owner.ref} {verb}"
    if orphan.config.owners:
        reference = orphan.config.owners[0]
        return f"its owner {dig_text(reference, 'kind')}/{dig_text(reference, 'name')} is gone"
    return "it has no owner"


def _orphan_impact(snapshot: Snapshot, orphan: Orphan) -> str:
    if orphan.gone:
        return "the controller has deleted it, so the pool's next rollout takes away its settings"
    if orphan.config in doomed_by_cleanup(snapshot, orphan.subject):
        return f"the controller deletes it, settings and all, once any {KIND_OF_SUBJECT[orphan.subject].name} syncs"
    if is_outdated(snapshot, orphan.config):
        return "the new controller never regenerates it"
    return "the next upgrade either stops at it or silently drops its settings"


def _blocks(snapshot: Snapshot, pools: list[Pool]) -> bool:
    """Whether a stale config on these pools stops an upgrade."""
    if snapshot.has(Behaviour.STALE_SOURCE_STOPS_RENDERING):
        return True
    # The pools render, and the operator waits only for those that an upgrade requires.
    return any(pool.name == "master" or _REQUIRED_FOR_UPGRADE in pool.labels for pool in pools)


def find_stale(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    _need_sources(snapshot)
    for config in stale_configs(snapshot, options.stuck_after):
        pools = [pool for pool in snapshot.pools.values() if pool.consumes(config)]
        reason, blocks = why_not_regenerated(snapshot, config), _blocks(snapshot, pools)
        builds = f"controller {config.controller_hash[:12]} wrote it, and {running_build(snapshot)[:12]} is running"
        yield Finding(
            GENERATED_CONFIG_STALE,
            config.name,
            Severity.CRITICAL if blocks else Severity.WARNING,
            (config.ref, *_generator_of(snapshot, config), *(pool.ref for pool in pools)),
            f"{config.name} was not regenerated after the upgrade",
            "Remove the cause, and the controller does the rest." if reason else "Make the controller write it again.",
            (builds, *([reason] if reason else controller_errors(snapshot.logs.get(CONTROLLER, []))[-1:])),
            impact="the upgrade cannot finish" if blocks else "its pools keep the earlier release's defaults",
            do_not="edit its version annotation: the contents would stay those of the earlier release",
            pools=tuple(pool.name for pool in pools),
            since=running_since(snapshot),
        )


def _generator_of(snapshot: Snapshot, config: MachineConfig) -> list[Ref]:
    owner = owner_of(snapshot, config)
    return [owner.ref] if owner else []


def find_missing(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    collected_subjects(snapshot)
    for owner, pool, name in missing_generated_configs(snapshot, options.stuck_after):
        pools = consumers(snapshot, pool)
        yield Finding(
            GENERATED_CONFIG_MISSING,
            f"{owner.name}/{name}",
            Severity.WARNING,
            (owner.ref, Ref(kinds.MACHINE_CONFIG.name, name), *(item.ref for item in pools)),
            f"{owner.ref} reports Success, but its MachineConfig {name} does not exist",
            f"Make the controller write it again, or delete {owner.ref} if its settings are not wanted.",
            (f"not applied to pool {pool.name}: {spelled(stated(owner.settings))}",),
            impact="the controller's next restart brings it back, and reboots the nodes unannounced",
            pools=tuple(item.name for item in pools),
        )


def find_stale_finalizers(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    for owner in all_owners(snapshot, *collected_subjects(snapshot)):
        names = [] if was_just_edited(snapshot, owner) else sorted(set(stale_finalizers(snapshot, owner).values()))
        if names:
            yield Finding(
                FINALIZER_STALE,
                str(owner.ref),
                Severity.WARNING,
                (owner.ref, *(Ref(kinds.MACHINE_CONFIG.name, name) for name in names)),
                f"{owner.ref} has a finalizer for {listing(names)}, which it no longer writes",
                "Remove that finalizer, and leave the others.",
                tuple(_fate(snapshot, name) for name in names),
                impact=f"deleting {owner.name} deletes {listing(names)} too, whoever owns it by then",
                do_not=f"delete {owner.ref} before the finalizer is gone",
                pools=tuple(pool.name for pool in snapshot.pools.values() if _names_pool(names, pool)),
            )


def _names_pool(names: list[str], pool: Pool) -> bool:
    return any(name.startswith((f"99-{pool.name}-generated-", f"99-{pool.name}-{pool.uid}-")) for name in names)


def _fate(snapshot: Snapshot, name: str) -> str:
    config = snapshot.machine_configs.get(name)
    if config is None:
        return f"{name} is not there now, but the pool's next owner would get that name"
    owner = owner_of(snapshot, config)
    return f"{name} is owned by {owner.ref}" if owner else f"{name} has no owner"


def _stale_registries(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return any(is_held_up_by_image(snapshot, name) for name in symptom.names(kinds.MACHINE_CONFIG.name))


def _owner_failed(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    configs = filter(None, map(snapshot.machine_configs.get, symptom.names(kinds.MACHINE_CONFIG.name)))
    owners = {(owner.get("kind"), owner.get("name")) for config in configs for owner in config.owners}
    return any((ref.kind, ref.name) in owners for ref in cause.objects)


_OF_AN_ORPHAN = Cause(GENERATED_CONFIG_ORPHANED, sharing(kinds.MACHINE_CONFIG))
RULES = (
    Rule(
        GENERATED_CONFIG_ORPHANED,
        find_orphans,
        needs=[kinds.POOL],
        traits=[Trait.STOPS_RENDERING],
        advice_for_author="Leave the existing object on its pool, and give the other pool one with a new name.",
    ),
    Rule(
        GENERATED_CONFIG_STALE,
        find_stale,
        needs=[kinds.POOL],
        traits=[Trait.STOPS_RENDERING],
        causes=[
            *(Cause(rule, _stale_registries) for rule in IMAGE_FAULTS),
            _OF_AN_ORPHAN,
            Cause(CUSTOM_CONFIG_FAILED, _owner_failed),
            controller_down(),
        ],
    ),
    Rule(
        GENERATED_CONFIG_MISSING,
        find_missing,
        needs=[kinds.POOL, kinds.MACHINE_CONFIG],
        advice_for_author="Run remediate before this change, so that a deletion takes only its own config along.",
    ),
    Rule(FINALIZER_STALE, find_stale_finalizers, needs=[kinds.POOL], causes=[_OF_AN_ORPHAN]),
)

"""KubeletConfigs and ContainerRuntimeConfigs that shadow each other, do not reach a pool, or fail."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.rule import Cause, Rule, Skipped, all_of
from ..._kube import kinds
from ..._kube.objects import dig_list
from ..._mco.custom_configs import KIND_OF_SUBJECT, CustomConfig
from ..._mco.daemon.progress import older_than
from ..._mco.generators.effective_settings import consumers, is_readable, lost_settings, shadowed_settings, source_of
from ..._mco.generators.generation import feeds, frozen_by
from ..._mco.generators.generators import GENERATORS
from ..._mco.generators.ownership import (
    all_owners,
    config_name,
    config_of,
    edited_at,
    is_pending,
    owners_for,
    owns,
    pools_of,
)
from ..._mco.generators.settings import Settings, spelled, stated
from ..._mco.keepers import manager_of
from ..._mco.machine_configs import KUBELET, RUNTIME
from ..._mco.pools import Pool
from ..._mco.releases import Behaviour
from ..._mco.render.controller_build import CATCH_UP_SECONDS
from ..._mco.snapshot import CONTROLLER, Snapshot

CONFLICT_RULES = {KUBELET: "kubelet_config_conflict", RUNTIME: "runtime_config_conflict"}
NOT_INHERITED, CUSTOM_CONFIG_FAILED = "kubelet_config_not_inherited", "custom_config_failed"


def collected_subjects(snapshot: Snapshot) -> list[str]:
    """The subjects whose owners were all collected. Skips the rule where there is none."""
    subjects = [subject for subject, kind in KIND_OF_SUBJECT.items() if kind in snapshot.complete]
    if not subjects:
        raise Skipped(snapshot.gaps.get(kinds.KUBELET_CONFIG.name) or "the dump has no KubeletConfig objects")
    return subjects


def find_conflicts(subject: str, snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    contested = [pool for pool in snapshot.pools.values() if len(owners_for(snapshot, pool, subject)) > 1]
    # Two on one pool clash, however many more were not collected.
    if not contested and KIND_OF_SUBJECT[subject] not in snapshot.complete:
        raise Skipped(snapshot.why_incomplete(KIND_OF_SUBJECT[subject]))
    for pool in contested:
        owners, pools = owners_for(snapshot, pool, subject), consumers(snapshot, pool)
        shared = len({config_name(snapshot, owner, pool) for owner in owners}) < len(owners)
        kind = owners[0].ref.kind
        # Each runtime setting has a file of its own, so several owners can live side by side.
        harmless = subject == RUNTIME and not shared and not _write_one_file(snapshot, owners)
        yield Finding(
            CONFLICT_RULES[subject],
            pool.name,
            Severity.INFO if harmless else Severity.WARNING,
            (*(owner.ref for owner in owners), *(item.ref for item in pools)),
            f"{len(owners)} {kind}s select pool {pool.name}, "
            + ("each with settings of its own" if harmless else "and they do not merge"),
            "Nothing is lost while no two set the same key." if harmless else f"Merge them into one {kind} per pool.",
            (*(_standing(snapshot, pool, owner) for owner in owners), *_flapping(snapshot, pool, shared)),
            impact="" if harmless else _conflict_impact(shared),
            do_not="" if harmless else "delete or edit them one by one: nodes can reboot twice, or end on the defaults",
            pools=tuple(item.name for item in pools),
        )


def _write_one_file(snapshot: Snapshot, owners: list[CustomConfig]) -> bool:
    file_of = GENERATORS[owners[0].subject].file_of
    files = [path for owner in owners for path in {file_of(snapshot, key) for key in stated(owner.settings)}]
    return len(set(files)) < len(files)


def _conflict_impact(shared: bool) -> str:
    if shared:
        return "they write one MachineConfig, so any restart of the controller can change the winner and reboot nodes"
    return "the settings of the earlier ones are silently not applied, and editing them changes nothing"


def _standing(snapshot: Snapshot, pool: Pool, owner: CustomConfig) -> str:
    settings = stated(owner.settings)
    if is_pending(snapshot, owner):
        return f"{owner.name}: not handled by the controller yet: {spelled(settings)}"
    lost = _lost(snapshot, pool, owner)
    if lost is None:
        return f"{owner.name} sets {spelled(settings)}; its MachineConfigs were not collected"
    kept = [key for key in settings if key not in lost]
    parts = [f"{label} {spelled(settings, keys)}" for label, keys in (("in force:", kept), ("lost:", lost)) if keys]
    return f"{owner.name}: {'; '.join(parts) or 'no settings'}"


def _lost(snapshot: Snapshot, pool: Pool, owner: CustomConfig) -> Settings | None:
    """The owner's settings that the pool does not get: by contents if readable, else by names. None if unknown."""
    target = snapshot.body_of(pool.target)
    if target and all(is_readable(snapshot, target, owner.subject, key) for key in stated(owner.settings)):
        return lost_settings(snapshot, pool, owner)
    return shadowed_settings(snapshot, pool, owner, pool) if kinds.MACHINE_CONFIG in snapshot.complete else None


def _flapping(snapshot: Snapshot, pool: Pool, shared: bool) -> list[str]:
    if not shared:
        return []
    pattern = re.compile(rf"Pool {re.escape(pool.name)}: now targeting: (\S+)")
    targets = [found[1] for found in map(pattern.search, snapshot.logs.get(CONTROLLER, [])) if found]
    if len(set(targets)) in (len(targets), 1):
        return []
    return [f"the pool is flapping: the log shows {len(targets)} retargetings among {listing(sorted(set(targets)))}"]


def find_not_inherited(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    worker = snapshot.pools.get("worker")
    for pool in snapshot.pools.values():
        if worker is None or not pool.custom or not feeds(worker, pool):
            continue
        own, inherited = _applied(snapshot, pool), _applied(snapshot, worker)
        # A PerformanceProfile is meant to give its pool a kubelet configuration of its own.
        tuned = any("PerformanceProfile" in manager_of(owner) for owner in own)
        gaps = {owner: _overridden(snapshot, pool, owner, inherited) for owner in own}
        missed = [] if tuned else [owner for owner in inherited if owner not in own]
        gaps.update((owner, _missed(snapshot, pool, owner, worker)) for owner in missed)
        gaps = {owner: settings for owner, settings in gaps.items() if settings}
        if gaps:
            yield Finding(
                NOT_INHERITED,
                pool.name,
                Severity.INFO,
                (*(owner.ref for owner in gaps), pool.ref),
                f"pool {pool.name} does not get all settings of KubeletConfig {listing(owner.name for owner in gaps)}",
                f"If it should, put them all into one KubeletConfig for pool {pool.name}."
                if snapshot.has(Behaviour.WORKER_CONFIGS_MERGED_FIRST)
                else "Before 4.15 the MachineConfig whose name sorts last supplies the whole file.",
                tuple(_gap(snapshot, pool, owner, settings) for owner, settings in gaps.items()),
                pools=(pool.name,),
            )


def _applied(snapshot: Snapshot, pool: Pool) -> list[CustomConfig]:
    pairs = ((owner, config_of(snapshot, owner, pool)) for owner in owners_for(snapshot, pool, KUBELET))
    return [owner for owner, config in pairs if config and owns(owner, config) and not is_pending(snapshot, owner)]


def _missed(snapshot: Snapshot, pool: Pool, owner: CustomConfig, worker: Pool) -> Settings:
    """What the workers get from the owner, and the custom pool does not."""
    lost_on_workers = shadowed_settings(snapshot, worker, owner, worker)
    shadowed, lost = shadowed_settings(snapshot, pool, owner, worker), lost_settings(snapshot, pool, owner)
    return {key: value for key, value in shadowed.items() if key in lost and key not in lost_on_workers}


def _overridden(snapshot: Snapshot, pool: Pool, owner: CustomConfig, inherited: list[CustomConfig]) -> Settings:
    """The settings of the pool's own KubeletConfig that one of worker's displaces."""
    displaced = {}
    for key, value in shadowed_settings(snapshot, pool, owner, pool).items():
        source = source_of(snapshot, pool, KUBELET, key)
        if source and any(other is not owner and owns(other, source) for other in inherited):
            displaced[key] = value
    return displaced


def _gap(snapshot: Snapshot, pool: Pool, owner: CustomConfig, settings: Settings) -> str:
    sources = {source.name for source in (source_of(snapshot, pool, KUBELET, key) for key in settings) if source}
    return f"{spelled(settings)} of {owner.name} gives way to {listing(sorted(sources))}"


def find_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    if not all_owners(snapshot):
        collected_subjects(snapshot)
    for owner in all_owners(snapshot):
        failed = owner.failed and not is_pending(snapshot, owner)
        if not failed and not _selects_nothing(snapshot, owner):
            continue
        frozen = [pool for pool in snapshot.pools.values() if owner in frozen_by(snapshot, pool)]
        pools = frozen or pools_of(snapshot, owner)
        message = owner.outcome.message.removeprefix("Error: ") if failed and owner.outcome else ""
        adrift = kinds.POOL in snapshot.complete and not pools_of(snapshot, owner)
        yield Finding(
            CUSTOM_CONFIG_FAILED,
            str(owner.ref),
            Severity.CRITICAL if frozen else Severity.WARNING,
            (owner.ref, *(pool.ref for pool in pools)),
            f"{owner.ref} selects no pool" if adrift else f"the controller refuses {owner.ref}",
            _failure_advice(owner, adrift),
            (message or "no pool has the labels that its machineConfigPoolSelector asks for",),
            impact=f"no change is rendered for {listing(pool.name for pool in frozen)}, and no pool condition says so"
            if frozen
            else "its settings are not applied",
            pools=tuple(pool.name for pool in pools),
            since=owner.outcome.since if failed and owner.outcome else None,
            faults=frozenset([(adrift, bool(frozen))]),
        )


def _failure_advice(owner: CustomConfig, adrift: bool) -> str:
    if adrift:
        return "Correct its machineConfigPoolSelector, or label the pool, or delete it."
    if owner.over_limit:
        return f"Merge the pool's {owner.ref.kind}s into one. Deleting an earlier one makes no room."
    return "Correct its settings, or delete it."


def _selects_nothing(snapshot: Snapshot, owner: CustomConfig) -> bool:
    """Whether the owner selects no pool. A new one gets a moment, as its pool may be next in the same `oc apply`."""
    if kinds.POOL not in snapshot.complete or not snapshot.pools or pools_of(snapshot, owner):
        return False
    written = edited_at(owner) or owner.created
    return not is_pending(snapshot, owner) or written is None or older_than(snapshot, written, CATCH_UP_SECONDS)


def _crowded_out(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    owner = snapshot.objects.get(symptom.objects[0])
    return isinstance(owner, CustomConfig) and owner.over_limit and owner.ref in cause.refs


def _assumed_none(snapshot: Snapshot, options: Options) -> Iterator[str]:
    """Notes each kind of which a dump has no object: it looks the same whether they were asked for or not."""
    vouched = snapshot.live or (snapshot.operator and dig_list(snapshot.operator.status, "relatedObjects"))
    for kind in (kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG):
        if not vouched and kind in snapshot.complete and not snapshot.all(kind):
            yield f"the dump has no {kind.name} objects, which is taken to mean that the cluster has none"


_ONE_PER_POOL = (
    "Add the settings to the object that the pool already has: several on one pool do not merge. If a "
    "PerformanceProfile makes that object, add them to the profile's annotation kubeletconfig.experimental."
)
RULES = (
    *(
        Rule(rule, partial(find_conflicts, subject), needs=[kinds.POOL], advice_for_author=_ONE_PER_POOL)
        for subject, rule in CONFLICT_RULES.items()
    ),
    Rule(NOT_INHERITED, find_not_inherited, needs=[kinds.POOL, kinds.KUBELET_CONFIG, kinds.MACHINE_CONFIG]),
    Rule(
        CUSTOM_CONFIG_FAILED,
        find_failed,
        gaps=[all_of(kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG), _assumed_none],
        traits=[Trait.HOLDS_BACK_CHANGES, Trait.BLAMES_CHANGE],
        causes=[Cause(rule, _crowded_out) for rule in CONFLICT_RULES.values()],
    ),
)

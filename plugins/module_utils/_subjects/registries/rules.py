"""Rules on the registry lists of the cluster's Image config, on the mirror sets and on the image policies."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from ..._base.options import Options
from ..._base.redaction import clipped
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.rule import Rule
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.daemon.progress import oldest
from ..._mco.generators.image_policies import PolicyClash, clashes_of_next_release, policy_clashes, why_clashes_unknown
from ..._mco.generators.mirror_sets import BadMirror, bad_mirrors
from ..._mco.generators.registries import generated_registries, refused_entries, refused_mirrors
from ..._mco.generators.registry_files import REGISTRIES_CONF, SEARCH_CONF, fault_of
from ..._mco.generators.registry_sources import (
    ALLOWED,
    BLOCKED,
    applied_lists,
    bad_entries,
    entries,
    entries_to_allow,
    has_both_lists,
    is_release_entry,
    release_repository,
    repeated_release_blocks,
    shut_out,
    sources_in,
)
from ..._mco.machine_configs import MachineConfig
from ..._mco.render.controller_build import is_outdated
from ..._mco.snapshot import Snapshot, remembered
from ..._mco.startup.fatal import fatal_faults
from ..._mco.startup.fatal_causes import Case, fatal_cases, from_registry_settings

REGISTRY_SOURCES_CONFLICT = "registry_sources_conflict"
REGISTRY_ENTRY_INVALID = "registry_entry_invalid"
REGISTRY_POLICY_BLOCKS_RELEASE = "registry_policy_blocks_release"
IMAGE_POLICY_CONFLICT = "image_policy_conflict"

_IMAGE = (Ref(kinds.IMAGE.name, "cluster"),)


def _lists_conflict(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    sources = sources_in(snapshot)
    if not has_both_lists(sources):
        return
    stale = _stale_configs(snapshot)
    yield Finding(
        REGISTRY_SOURCES_CONFLICT,
        "cluster",
        Severity.CRITICAL if stale else Severity.WARNING,
        _IMAGE,
        summary="Image/cluster: allowedRegistries and blockedRegistries are both set, so neither is applied",
        advice="Keep one list: run remediate with mco_registry_keep=allowed or mco_registry_keep=blocked.",
        evidence=tuple(f"{name}: {listing(entries(sources, name))}" for name in (ALLOWED, BLOCKED)),
        impact=_refusal_impact(stale),
        do_not="remove a list unchecked: the other takes effect for the first time, and may shut out the release image",
        pools=tuple(snapshot.pools),
    )


def _entries_invalid(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    bad = bad_entries(sources_in(snapshot))
    if bad:
        stated = Finding(
            REGISTRY_ENTRY_INVALID,
            "cluster",
            Severity.WARNING,
            _IMAGE,
            summary=f"Image/cluster: {listing(bad, most=3)}",
            advice="Run remediate: it corrects the entries whose meaning is plain and drops the others.",
            evidence=tuple(
                f"{item.list_name}[{item.position}] is {json.dumps(clipped(item.value, 200))}" for item in bad[:5]
            ),
            faults=frozenset((item.list_name, item.value) for item in bad),
        )
        refused = bool(refused_entries(snapshot))
        yield _with_effect(snapshot, stated, {entry.value for entry in bad}, refused)
    if repeated := repeated_release_blocks(snapshot, sources_in(snapshot)):
        stated = Finding(
            REGISTRY_ENTRY_INVALID,
            "release-blocks",
            Severity.WARNING,
            _IMAGE,
            summary=f"Image/cluster: {BLOCKED} covers the mirrored release image more than once",
            advice="Keep only the widest of these entries: it blocks all that the others do.",
            evidence=(f"{release_repository(snapshot)} is covered by {listing(repeated)}",),
        )
        yield _with_effect(snapshot, stated, set(), True)
    yield from _mirrors_invalid(snapshot)


def _faulty_mirrors(snapshot: Snapshot) -> list[BadMirror]:
    refused = refused_mirrors(snapshot)
    return [item for item in bad_mirrors(snapshot) if item in refused or fault_of(item.value or "")]


def _mirrors_invalid(snapshot: Snapshot) -> Iterator[Finding]:
    refused, bad = refused_mirrors(snapshot), _faulty_mirrors(snapshot)
    if not bad:
        return
    refs = tuple(dict.fromkeys(ref for item in bad for ref in item.refs))
    stated = Finding(
        REGISTRY_ENTRY_INVALID,
        "mirrors",
        Severity.WARNING,
        refs,
        summary=f"{listing(refs, most=3)}: {listing(dict.fromkeys(item.fault for item in bad), most=3)}",
        advice="Correct the mirror set by hand, at its source. The controller then goes on by itself.",
        evidence=tuple(f"{item.refs[0]} has {json.dumps(clipped(item.value, 200))}" for item in bad[:5] if item.value),
        faults=frozenset((item.refs, item.value, item.fault) for item in bad),
    )
    yield _with_effect(snapshot, stated, {item.value for item in bad if item.value is not None}, bool(refused))


def _with_effect(snapshot: Snapshot, stated: Finding, values: set[str], refused: bool) -> Finding:
    """What faulty entries have come to: a config that stops CRI-O, a controller that writes nothing, or neither."""
    fatal = _fatal_configs(snapshot, values)
    exposed = [node for node in snapshot.nodes.values() if snapshot.pool_of(node) and (not node.done or not node.ready)]
    targeted = [
        pool
        for pool in snapshot.pools.values()
        if pool.target in fatal and not pool.paused and pool.current != pool.target
    ]
    spreading = bool(targeted) or any(node.desired in fatal for node in exposed)
    stale = _stale_configs(snapshot) if refused else []
    effect = "CRI-O cannot start" if fatal else "the controller refuses all registry settings" if refused else ""
    return replace(
        stated,
        severity=Severity.CRITICAL if spreading or stale else Severity.WARNING,
        summary=stated.summary + (f", so {effect}" if effect else ""),
        evidence=(*list(fatal.values())[:1], *stated.evidence),
        impact="every node that takes this config goes down"
        if fatal
        else _refusal_impact(stale)
        if refused
        else "the entry matches no registry",
        do_not="raise maxUnavailable, or mark a node Done: either sends the config to more nodes" if fatal else "",
        pools=tuple(snapshot.pools),
        bad_configs=tuple(fatal),
        since=oldest(config.created for config in map(snapshot.machine_configs.get, fatal) if config),
    )


def _release_shut_out(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    sources = sources_in(snapshot)
    # While both lists are set neither is applied, and the repair of that looks at what survives.
    denied = {} if has_both_lists(sources) else shut_out(snapshot, sources)
    if not denied:
        return
    if entries(sources, ALLOWED):
        name, advice = (
            ALLOWED,
            f"Allow them: run remediate with mco_registry_allow={','.join(entries_to_allow(list(denied.values())))}.",
        )
    elif applied_lists(snapshot, sources).allow_only:
        name, advice = (
            BLOCKED,
            f"With {release_repository(snapshot)} as its only entry, the controller rejects every other image. "
            "Take it out, and set mirrorSourcePolicy: NeverContactSource in the mirror set.",
        )
    else:
        name, advice = BLOCKED, "Take the entries that cover them out of blockedRegistries, or set up a mirror."
    yield Finding(
        REGISTRY_POLICY_BLOCKS_RELEASE,
        "cluster",
        Severity.WARNING,
        _IMAGE,
        summary=f"Image/cluster: {name} shuts out {listing(denied)}",
        advice=advice,
        evidence=(
            *(f"{what} is at {where}" for what, where in denied.items()),
            f"{name}: {listing(entries(sources, name))}",
        ),
        impact="images that are not on a node yet cannot be pulled, so the next upgrade or new node fails",
        faults=frozenset(denied),
        pools=tuple(snapshot.pools),
    )


def _policy_conflict(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    sources = sources_in(snapshot)
    # While both lists are set neither is applied, and the repair of that looks at what survives.
    clashes = [] if has_both_lists(sources) else policy_clashes(snapshot, sources)
    if clashes:
        stale = _stale_configs(snapshot)
        severity = Severity.CRITICAL if stale else Severity.WARNING
        summary = f"Image/cluster: {clashes[0]}, so the controller refuses all registry settings"
        yield replace(_clash_finding(snapshot, clashes, "cluster", severity, summary), impact=_refusal_impact(stale))


def coming_policy_conflicts(snapshot: Snapshot) -> Iterator[Finding]:
    """For upgrade readiness. It is only a note, since an upgrade within the minor release is not concerned."""
    if clashes := clashes_of_next_release(snapshot, sources_in(snapshot)):
        summary = f"an upgrade to the next minor release would stop: it brings an image policy, and {clashes[0]}"
        yield _clash_finding(snapshot, clashes, "next-release", Severity.INFO, summary)


def _clash_finding(
    snapshot: Snapshot, clashes: list[PolicyClash], key: str, severity: Severity, summary: str
) -> Finding:
    sources = sources_in(snapshot)
    name, scopes = ALLOWED if entries(sources, ALLOWED) else BLOCKED, sorted({item.scope.name for item in clashes})
    if name == ALLOWED:
        advice = f"Allow the scopes: run remediate with mco_registry_allow={','.join(scopes)}."
    else:
        blocking = [item.blocked_by for item in clashes if item.blocked_by]
        blocking = blocking or [entry for entry in entries(sources, BLOCKED) if is_release_entry(snapshot, entry)]
        advice = (
            f"Take {listing(dict.fromkeys(blocking))} out of {BLOCKED}. "
            "To keep nodes away from a mirrored source, set mirrorSourcePolicy: NeverContactSource in its mirror set."
        )
    return Finding(
        IMAGE_POLICY_CONFLICT,
        key,
        severity,
        (*_IMAGE, *dict.fromkeys(item.scope.policy for item in clashes if item.scope.policy)),
        summary=summary,
        advice=advice,
        evidence=(f"{name}: {listing(entries(sources, name))}", *map(str, clashes[1:5])),
        do_not="delete the policy to get past this: its images would no longer need a signature",
        faults=frozenset(scopes),
        pools=tuple(snapshot.pools),
    )


def _stale_configs(snapshot: Snapshot) -> list[MachineConfig]:
    return [config for config in generated_registries(snapshot) if is_outdated(snapshot, config)]


def _refusal_impact(stale: list[MachineConfig]) -> str:
    if stale:
        return f"the upgrade cannot finish: {listing(config.name for config in stale)} cannot be regenerated"
    return "changes to registries and mirrors are not applied, and the next upgrade will stop"


def _fatal_configs(snapshot: Snapshot, values: set[str]) -> dict[str, str]:
    """The rendered configs in use that one of these entries has made fatal, each with the proof."""
    cases = [case for case in fatal_cases(snapshot) if case.config and _comes_from(case, values)]
    return {case.config: case.fault.told(case.config) for case in sorted(cases, key=lambda case: case.config)}


def _comes_from(case: Case, values: set[str]) -> bool:
    return from_registry_settings(case) and case.fault.entry in values


def explained_by_entries(snapshot: Snapshot, case: Case) -> bool:
    """Whether registry_entry_invalid reports this fatal fault."""
    return kinds.IMAGE in snapshot.complete and _comes_from(case, _reported_values(snapshot))


@remembered
def _reported_values(snapshot: Snapshot) -> set[str]:
    values = [item.value for item in bad_entries(sources_in(snapshot))]
    return {*values, *(item.value for item in _faulty_mirrors(snapshot) if item.value is not None)}


def entry_still_fatal(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    """Whether a registry entry took the symptom's nodes down.

    The node has a config that stops CRI-O, and the Image has not been put right.
    """
    faults = (fault for config in symptom.bad_configs for fault in fatal_faults(snapshot, config))
    return any(fault.path in (REGISTRIES_CONF, SEARCH_CONF) for fault in faults)


RULES = (
    Rule(
        REGISTRY_SOURCES_CONFLICT,
        _lists_conflict,
        needs=[kinds.IMAGE],
        traits=[Trait.HOLDS_BACK_CHANGES],
        advice_for_author="Keep one list. A patch removes the other by setting it to null.",
    ),
    Rule(
        REGISTRY_ENTRY_INVALID,
        _entries_invalid,
        needs=[kinds.IMAGE],
        traits=[Trait.BLAMES_CHANGE],
        advice_for_author="Correct or remove the entry. If it comes from a variable, check that it is set.",
    ),
    Rule(
        REGISTRY_POLICY_BLOCKS_RELEASE,
        _release_shut_out,
        needs=[kinds.IMAGE, kinds.CLUSTER_VERSION],
        advice_for_author="Change the list so that it lets these in.",
    ),
    Rule(
        IMAGE_POLICY_CONFLICT,
        _policy_conflict,
        needs=[kinds.IMAGE],
        gaps=[lambda snapshot, options: why_clashes_unknown(snapshot, sources_in(snapshot))],
        traits=[Trait.HOLDS_BACK_CHANGES],
        advice_for_author="Keep each scope of a policy inside allowedRegistries and outside blockedRegistries.",
    ),
)
# With one of these the controller may write no registries config at all.
IMAGE_FAULTS = (REGISTRY_SOURCES_CONFLICT, REGISTRY_ENTRY_INVALID, IMAGE_POLICY_CONFLICT)

"""Plans the repair of the Image config's registry lists."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..._base.options import Options
from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import Json, KubeObject
from ..._mco.generators.image_policies import policy_clashes, why_clashes_unknown
from ..._mco.generators.registries import generator_error, policy_in_force, registries_lag
from ..._mco.generators.registry_files import covers
from ..._mco.generators.registry_sources import (
    ALLOWED,
    BLOCKED,
    LISTS,
    bad_entries,
    entries,
    entries_to_allow,
    has_both_lists,
    plain_meaning,
    release_repository,
    shut_out,
    sources_in,
)
from ..._mco.keepers import keeper_of
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..._planning.steps import Check, Patch
from .rules import (
    IMAGE_POLICY_CONFLICT,
    REGISTRY_ENTRY_INVALID,
    REGISTRY_POLICY_BLOCKS_RELEASE,
    REGISTRY_SOURCES_CONFLICT,
)

ROLE = "clean_registry_sources"
RULES = (REGISTRY_SOURCES_CONFLICT, REGISTRY_ENTRY_INVALID, REGISTRY_POLICY_BLOCKS_RELEASE, IMAGE_POLICY_CONFLICT)
_LIST_OF = {"allowed": ALLOWED, "blocked": BLOCKED}


@dataclass(frozen=True)
class RegistriesGenerated(Check):
    op = "registries_generated"

    def describe(self) -> str:
        return "registries.conf and policy.json to match Image/cluster"

    def unmet(self, snapshot: Snapshot) -> list[str]:
        # From an Image that it refuses, the controller writes nothing: what an undo puts back can be such a one.
        return [] if generator_error(snapshot) else registries_lag(snapshot)


def plan_registry_sources(given: PlanInput) -> Iterator[Repair]:
    snapshot, options = given.snapshot, given.options
    # A faulty mirror set is left to its author.
    findings = [item for item in given.diagnosis.of(*RULES) if item.names(kinds.IMAGE.name)]
    if not findings or not snapshot.image:
        return
    rules = {finding.rule for finding in findings}
    sources = sources_in(snapshot)
    cleaned = _cleaned(sources) if REGISTRY_ENTRY_INVALID in rules else sources
    repair = Repair(
        ROLE,
        "cluster",
        Stage.CONFIG,
        "Correct the registry lists of Image/cluster",
        findings=tuple(finding.id for finding in findings),
        pools=tuple(snapshot.pools),
        notes=tuple(_entry_notes(sources)) if REGISTRY_ENTRY_INVALID in rules else (),
    )
    if has_both_lists(sources) and not (options.registry_keep and REGISTRY_SOURCES_CONFLICT in rules):
        hold = Hold(
            "only one of allowedRegistries and blockedRegistries can stay", "mco_registry_keep", tuple(_LIST_OF)
        )
        yield replace(
            repair,
            holds=(
                hold
                if REGISTRY_SOURCES_CONFLICT in rules
                else Hold(f"{hold.reason}, and {REGISTRY_SOURCES_CONFLICT} is left out of this run"),
            ),
        )
        return
    yield _with_write(repair, snapshot, snapshot.image, _settled(sources, cleaned, options), options)


def _with_write(repair: Repair, snapshot: Snapshot, image: KubeObject, wanted: Json, options: Options) -> Repair:
    sources = sources_in(snapshot)
    notes = list(repair.notes)
    if has_both_lists(sources):
        kept = _LIST_OF[options.registry_keep]
        notes.append(
            f"{BLOCKED if kept == ALLOWED else ALLOWED} is removed, and {kept} takes effect for the first time"
        )
    added = [
        entry
        for entry in entries(wanted, ALLOWED)
        if entry in options.registry_allow and entry not in entries(sources, ALLOWED)
    ]
    notes += kept_image_notes(snapshot)
    notes += [f"{ALLOWED} gains {listing(added)}"] if added else []
    if unknown := why_clashes_unknown(snapshot, wanted):
        notes.append(f"an image policy that was not read could make the controller refuse the result: {unknown[0]}")
    holds = tuple(_lockout_holds(snapshot, wanted, options))
    if wanted == sources:
        return replace(repair, holds=holds or (Hold("Image/cluster has to be corrected by hand, as the finding says"),))
    step = Patch.of(image, ["spec", "registrySources"], wanted)
    refusal = generator_error(step.apply(snapshot))
    if refusal and refusal not in map(str, policy_clashes(snapshot, wanted)):
        holds += (
            Hold(f"the controller would still refuse the settings ({refusal}), and that is left out of this run"),
        )
    return replace(repair, steps=(step,), checks=(RegistriesGenerated(),), holds=holds, notes=tuple(notes))


def kept_image_notes(snapshot: Snapshot) -> list[str]:
    keeper = keeper_of(snapshot, snapshot.image.ref) if snapshot.image else None
    return [f"{keeper} applies Image/cluster, and will undo this edit unless you make it there too"] if keeper else []


def _cleaned(sources: Json) -> Json:
    faulty = {entry.list_name for entry in bad_entries(sources)}
    meant = {name: [plain_meaning(entry, name) for entry in entries(sources, name)] for name in faulty}
    return {**sources, **{name: list(dict.fromkeys(filter(None, values))) for name, values in meant.items()}}


def _settled(sources: Json, cleaned: Json, options: Options) -> Json:
    wanted = dict(cleaned)
    if has_both_lists(sources):
        del wanted[BLOCKED if options.registry_keep == "allowed" else ALLOWED]
    if entries(sources, ALLOWED) and ALLOWED in wanted:
        wanted[ALLOWED] = [
            *wanted[ALLOWED],
            *(entry for entry in dict.fromkeys(options.registry_allow) if entry not in wanted[ALLOWED]),
        ]
    # Newer API servers refuse both keys even where one list is empty, so an empty list goes altogether.
    return (
        sources if wanted == sources else {name: value for name, value in wanted.items() if name not in LISTS or value}
    )


def _lockout_holds(snapshot: Snapshot, wanted: Json, options: Options) -> Iterator[Hold]:
    sources = sources_in(snapshot)
    keeps_allow_list = entries(sources, ALLOWED) and (options.registry_keep == "allowed" or not has_both_lists(sources))
    if keeps_allow_list and not entries(wanted, ALLOWED):
        yield Hold(
            "no valid entry would be left in allowedRegistries, which would allow every registry", "mco_registry_allow"
        )
    first_time = has_both_lists(sources) or not policy_in_force(snapshot)
    if first_time and entries(wanted, ALLOWED) and not release_repository(snapshot):
        yield Hold(
            "the ClusterVersion names no release image, so it cannot be told whether the allow-list shuts it out"
        )
    denied = shut_out(snapshot, wanted)
    # What is shut out today does not hold up the repair of something else.
    denied_today = {} if first_time or wanted == sources else shut_out(snapshot, sources)
    denied = denied if denied.keys() - denied_today.keys() else {}
    clashes = policy_clashes(snapshot, wanted)
    if not denied and not clashes:
        return
    signed = [f"a scope of {item.scope.policy or 'an image policy'} ({item.scope.name})" for item in clashes]
    what = listing([*(f"{what} ({where})" for what, where in denied.items()), *signed])
    if entries(wanted, ALLOWED):
        needed = [*options.registry_allow, *entries_to_allow(list(denied.values()))]
        scopes = {item.scope.name for item in clashes}
        needed += sorted(scope for scope in scopes if not any(covers(entry, scope) for entry in needed))
        yield Hold(f"{ALLOWED} would shut out {what}", "mco_registry_allow", (needed,))
    else:
        yield Hold(f"{BLOCKED} would shut out {what}: take those entries out of Image/cluster by hand")


def _entry_notes(sources: Json) -> Iterator[str]:
    for entry in bad_entries(sources):
        meant = plain_meaning(entry.value, entry.list_name)
        yield f"{entry}: " + (f"it becomes {meant}" if meant else "it is dropped")

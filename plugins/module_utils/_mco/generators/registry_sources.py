"""The registry lists of the cluster's Image config: which entries are faulty, and what they would shut out."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..._kube.objects import Json, dig_list, dig_map, dig_text
from ..os_images import base_image, is_overridden, stream_is_unread
from ..releases import Behaviour
from ..snapshot import Snapshot
from .mirror_sets import mirrored
from .registry_files import Mirror, covers, fault_of, search_fault_of

ALLOWED, BLOCKED, INSECURE = "allowedRegistries", "blockedRegistries", "insecureRegistries"
SEARCH = "containerRuntimeSearchRegistries"
LISTS = (INSECURE, ALLOWED, BLOCKED, SEARCH)
_PLAIN_SCOPE = re.compile(r"\*(\.[\w-]+)+|([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[\w.:@-]+)*")


class BadEntry(NamedTuple):
    list_name: str
    position: int
    value: str
    fault: str

    def __str__(self) -> str:
        return f"{self.list_name}[{self.position}] {self.fault}"


class AppliedLists(NamedTuple):
    # In registries.conf.
    blocked: list[str]
    # In policy.json. The controller itself allows the release image where a block covers it.
    rejected: list[str]
    allowed: list[str]

    @property
    def allow_only(self) -> bool:
        """Whether all that is not allowed is rejected."""
        return bool(self.allowed) and not self.rejected


def sources_in(snapshot: Snapshot) -> Json:
    return dig_map(snapshot.image.spec, "registrySources") if snapshot.image else {}


def entries(sources: Json, list_name: str) -> list[str]:
    return ["" if entry is None else str(entry) for entry in dig_list(sources, list_name)]


def has_both_lists(sources: Json) -> bool:
    return bool(entries(sources, ALLOWED) and entries(sources, BLOCKED))


def bad_entries(sources: Json) -> list[BadEntry]:
    listed = ((name, position, entry) for name in LISTS for position, entry in enumerate(entries(sources, name)))
    return [
        BadEntry(name, position, entry, fault) for name, position, entry in listed if (fault := _fault(entry, name))
    ]


def _fault(entry: str, list_name: str) -> str:
    return search_fault_of(entry) if list_name == SEARCH else fault_of(entry)


def plain_meaning(entry: str, list_name: str) -> str:
    """The entry itself, or what a padded or URL-shaped one clearly means; "" where that cannot be told."""
    if not _fault(entry, list_name):
        return entry
    meant = re.sub(r"(?i)^(https?|docker)://", "", entry.strip()).rstrip("/")
    # /v2 is the registry's API, not a namespace in it.
    meant = re.sub(r"^([^/]+)/v2$", r"\1", meant)
    # A search registry is never cut down to its host: short names would then resolve to anyone's images there.
    return meant if _PLAIN_SCOPE.fullmatch(meant) and not _fault(meant, list_name) else ""


def release_repository(snapshot: Snapshot) -> str:
    version = snapshot.cluster_version
    return _repository(dig_text(version.status, "desired", "image")) if version else ""


def applied_lists(snapshot: Snapshot, sources: Json) -> AppliedLists:
    """The lists as the controller applies them. It blocks the release image only if that has an open mirror."""
    listed, allowed, release = entries(sources, BLOCKED), entries(sources, ALLOWED), release_repository(snapshot)
    if not snapshot.has(Behaviour.MIRRORED_RELEASE_MAY_BE_BLOCKED):
        blocked = [entry for entry in listed if not release or entry != release.partition("/")[0]]
        return AppliedLists(blocked, blocked, allowed)
    covering = [entry for entry in listed if release and covers(entry, release)]
    if covering and _has_open_mirror(snapshot, release, listed):
        rejected = [entry for entry in listed if entry != release]
        return AppliedLists(listed, rejected, [*(release for entry in covering), *allowed])
    blocked = [entry for entry in listed if entry not in covering]
    return AppliedLists(blocked, blocked, allowed)


def repeated_release_blocks(snapshot: Snapshot, sources: Json) -> list[str]:
    """The entries that block the mirrored release image, where the controller refuses them for being several."""
    lists, release = applied_lists(snapshot, sources), release_repository(snapshot)
    refused = lists.rejected and len(lists.allowed) > 1 and not entries(sources, ALLOWED)
    return [entry for entry in lists.blocked if covers(entry, release)] if refused else []


def is_release_entry(snapshot: Snapshot, scope: str) -> bool:
    """Whether a block covers both this scope and the release image. Releases differ there, so no check relies on it."""
    release = release_repository(snapshot)
    return bool(scope and release) and any(
        covers(entry, release) and covers(entry, scope) for entry in entries(sources_in(snapshot), BLOCKED)
    )


def shut_out(snapshot: Snapshot, sources: Json) -> dict[str, str]:
    """What the cluster needs and these lists deny, as {what it is: repository}."""
    needed, blocked, lists = _needed_repositories(snapshot), entries(sources, BLOCKED), applied_lists(snapshot, sources)
    if allowed := entries(sources, ALLOWED):
        return {what: name for what, name in needed.items() if not any(covers(entry, name) for entry in allowed)}
    if lists.allow_only:
        others = {what: name for what, name in needed.items() if name not in lists.allowed}
        return others or {"every other image": "any other repository"}
    denied = {what: name for what, name in needed.items() if any(covers(entry, name) for entry in blocked)}
    return {what: name for what, name in denied.items() if not _has_open_mirror(snapshot, name, blocked)}


def mirrors_of(snapshot: Snapshot, repository: str) -> list[Mirror]:
    """Where else a repository is looked for. Only the narrowest source that covers it counts."""
    covering = [source for source in mirrored(snapshot) if covers(source.scope, repository)]
    source = max(covering, key=lambda source: len(source.scope), default=None)
    if source is None:
        return []
    prefix = repository.partition("/")[0] if source.scope.startswith("*.") else source.scope
    return [mirror._replace(location=mirror.location + repository[len(prefix) :]) for mirror in source.mirrors]


def _has_open_mirror(snapshot: Snapshot, repository: str, blocked: Sequence[str]) -> bool:
    """Whether a pull by digest has a mirror that is not blocked, as is meant to be in a disconnected cluster."""
    mirrors = [mirror.location for mirror in mirrors_of(snapshot, repository) if mirror.by_digest]
    return any(not any(covers(entry, location) for entry in blocked) for location in mirrors)


def entries_to_allow(repositories: Sequence[str]) -> list[str]:
    """The fewest, narrowest entries that let these in: a release's images share a namespace, not a repository."""
    return sorted({posixpath.dirname(name) or name for name in repositories})


def _needed_repositories(snapshot: Snapshot) -> dict[str, str]:
    targets = filter(None, (snapshot.body_of(pool.target) for pool in snapshot.pools.values()))
    running = (target.os_image for target in targets if stream_is_unread(snapshot, None) and not is_overridden(target))
    needed = {
        "the release image": release_repository(snapshot),
        "the OS image": _repository(base_image(snapshot) or next(running, "")),
        # Absent where the internal registry has been removed.
        "the internal registry": dig_text(snapshot.image.status, "internalRegistryHostname") if snapshot.image else "",
    }
    return {what: name for what, name in needed.items() if name}


def _repository(image: str) -> str:
    return re.sub(r":[^:/]*$", "", image.partition("@")[0]) if "/" in image else ""

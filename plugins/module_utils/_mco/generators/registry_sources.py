"""The registry lists of the cluster's Image config: which entries are faulty, and what they would shut out."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..._kube.objects import Json, dig_list, dig_map, dig_text
from ..snapshot import Snapshot
from .mirror_sets import mirrored
from .registry_files import covers, fault_of, search_fault_of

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


def shut_out(snapshot: Snapshot, sources: Json) -> dict[str, str]:
    """What the cluster needs and these lists deny, as {what it is: repository}."""
    allowed, blocked = entries(sources, ALLOWED), entries(sources, BLOCKED)
    if allowed:
        return {
            what: name
            for what, name in _needed_repositories(snapshot).items()
            if not any(covers(entry, name) for entry in allowed)
        }
    denied = {
        what: name
        for what, name in _needed_repositories(snapshot).items()
        if any(covers(entry, name) for entry in blocked)
    }
    return {what: name for what, name in denied.items() if not has_open_mirror(snapshot, name, blocked)}


def has_open_mirror(snapshot: Snapshot, repository: str, blocked: Sequence[str]) -> bool:
    """Whether the repository has a mirror that is not blocked, as is meant to be in a disconnected cluster."""
    mirrors = (mirror for source in mirrored(snapshot) if covers(source.scope, repository) for mirror in source.mirrors)
    return any(not any(covers(entry, mirror.location) for entry in blocked) for mirror in mirrors)


def entries_to_allow(repositories: Sequence[str]) -> list[str]:
    """The fewest, narrowest entries that let these in: a release's images share a namespace, not a repository."""
    return sorted({posixpath.dirname(name) or name for name in repositories})


def _needed_repositories(snapshot: Snapshot) -> dict[str, str]:
    spec = snapshot.controller_config.spec if snapshot.controller_config else {}
    needed = {
        "the release image": release_repository(snapshot),
        "the OS image": _repository(dig_text(spec, "baseOSContainerImage") or dig_text(spec, "osImageURL")),
        # Absent where the internal registry has been removed.
        "the internal registry": dig_text(snapshot.image.status, "internalRegistryHostname") if snapshot.image else "",
    }
    return {what: name for what, name in needed.items() if name}


def _repository(image: str) -> str:
    return re.sub(r":[^:/]*$", "", image.partition("@")[0]) if "/" in image else ""

"""In which order a fleet's clusters are repaired, and when to stop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..module_utils._base.errors import InputError
from ..module_utils._base.text import listing


def twins_refusal(identities: Mapping[str, str]) -> str:
    """Why no cluster may be written to, given each host's identity; or nothing."""
    hosts: dict[str, list[str]] = {}
    for host, identity in sorted(identities.items()):
        hosts.setdefault(identity, []).append(host)
    twins = [f"{listing(names)} are one cluster" for identity, names in hosts.items() if identity and len(names) > 1]
    return f"{'; '.join(twins)}. Nothing was written: give each host its own cluster, or leave one out" if twins else ""


def in_waves(due: Sequence[str], canaries: Iterable[str], size: int) -> list[list[str]]:
    """Each canary alone, then the others. A cluster that needs no repair proves nothing, so it is no canary."""
    if size < 1:
        raise InputError("mco_wave_size must be at least 1")
    first = [host for host in dict.fromkeys(canaries) if host in due] or list(due[:1])
    rest = [host for host in due if host not in first]
    return [*([host] for host in first), *(rest[start : start + size] for start in range(0, len(rest), size))]

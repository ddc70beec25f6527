"""In which order a fleet's clusters are repaired, and when to stop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..module_utils._base.errors import InputError
from ..module_utils._base.text import listing
from ..module_utils._mco.snapshot import Snapshot
from ..module_utils._planning.repair import digest_of


def identity_of(snapshot: Snapshot) -> str:
    """Empty where nothing was read. A cloned cluster may keep its id, so the pools' UIDs count too."""
    uids = sorted(pool.uid for pool in snapshot.pools.values())
    return digest_of([snapshot.cluster_id, uids]) if uids else ""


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

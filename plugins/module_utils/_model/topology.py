"""What kind of cluster this is, and what it can afford to lose."""

from __future__ import annotations

import re
from collections.abc import Iterable

from . import kinds
from .nodes import Node
from .objects import dig_list, dig_map, dig_text
from .pools import Pool
from .snapshot import Snapshot, remembered
from .text import listing

ARO, ROSA_OR_OSD = "ARO", "ROSA or OSD"

_ARO_CONFIG = re.compile(r"99-(?:master|worker)-aro-(?:dns|etc-hosts-gateway-domains)")
_SMALL_TOPOLOGIES = ("SingleReplica", "DualReplica", "HighlyAvailableArbiter")
_LAYERING_LABEL = kinds.MCO_PREFIX + "layering-enabled"


@remembered
def _topology(snapshot: Snapshot) -> str:
    if snapshot.infrastructure and snapshot.infrastructure.status.get("controlPlaneTopology"):
        return dig_text(snapshot.infrastructure.status, "controlPlaneTopology")
    return next(filter(None, (node.mco_annotation("controlPlaneTopology") for node in snapshot.nodes.values())), "")


@remembered
def run_by_others(snapshot: Snapshot) -> str:
    """The name of the service that runs this cluster's nodes, or "" where the operator does."""
    if _topology(snapshot) == "External":
        return "HyperShift"
    if snapshot.get(kinds.CLUSTER_OPERATOR, "aro") or any(map(_ARO_CONFIG.fullmatch, snapshot.machine_configs)):
        return ARO
    platforms = dig_map(snapshot.infrastructure.status, "platformStatus") if snapshot.infrastructure else {}
    tags = {
        dig_text(tag, "key"): dig_text(tag, "value")
        for platform in platforms.values()
        for tag in dig_list(platform, "resourceTags") + dig_list(platform, "resourceLabels")
    }
    unnamed = ROSA_OR_OSD if tags.get("red-hat-managed") == "true" else snapshot.managed_service
    return {"rosa": "ROSA", "osd": "OSD"}.get(tags.get("red-hat-clustertype", ""), unnamed)


def too_small_to_reboot(snapshot: Snapshot) -> bool:
    """A single-node or two-node cluster loses its API, or its quorum, with any reboot."""
    return _topology(snapshot) in _SMALL_TOPOLOGIES or (
        len(snapshot.nodes) <= 2 and any(node.control_plane for node in snapshot.nodes.values())
    )


@remembered
def is_layered(snapshot: Snapshot, pool: Pool) -> bool:
    builds = (dig_text(config.spec, "machineConfigPool", "name") for config in snapshot.all(kinds.MACHINE_OS_CONFIG))
    return _LAYERING_LABEL in pool.labels or pool.name in builds or any(n.layered for n in snapshot.nodes_of(pool))


@remembered
def control_plane(snapshot: Snapshot) -> list[Node]:
    return [node for node in snapshot.nodes.values() if node.control_plane]


def unhealthy_members(snapshot: Snapshot) -> set[str]:
    """The etcd members that are down: by etcd's own status where there is one, and by node readiness."""
    members = control_plane(snapshot)
    down = {node.name for node in members if not node.ready}
    etcd = snapshot.get(kinds.ETCD, "cluster")
    for condition in etcd.conditions if etcd else ():
        if condition.type not in ("EtcdMembersAvailable", "EtcdMembersDegraded"):
            continue
        named = set(re.findall(r"(?:^|[ ,])([^\s,]{1,253}) (?:is unhealthy|has not started)", condition.message))
        counts = re.search(r"(\d{1,3}) of (\d{1,3}) members are available", condition.message)
        alarmed = (condition.status == "True") == (condition.type == "EtcdMembersDegraded")
        missing = int(counts[2]) - int(counts[1]) if counts else int(alarmed)
        down |= named
        down |= {f"an unnamed member ({number + 1})" for number in range(missing - len(down))}
    return down


def quorum_risk(snapshot: Snapshot, touched: Iterable[str]) -> str:
    """Why etcd could lose its quorum if these nodes went down one at a time, or "" where it cannot."""
    members = {node.name for node in control_plane(snapshot)}
    down = unhealthy_members(snapshot)
    for name in sorted(members.intersection(touched)):
        others = sorted(down - {name})
        if len(members) - 1 - len(others) <= len(members) // 2:
            state = (
                f"{listing(others)} {'is' if len(others) == 1 else 'are'} down" if others else "it has too few members"
            )
            return f"etcd could lose its quorum without {name}: {state}"
    return ""


def rollout_quorum_risk(snapshot: Snapshot, updated: Iterable[str]) -> str:
    """As quorum_risk, for the controller's own rollout: that waits while unavailable nodes fill maxUnavailable."""
    members = control_plane(snapshot)
    names = {node.name for node in members}.intersection(updated)
    pool = snapshot.pools.get("master")
    if not names or not pool:
        return quorum_risk(snapshot, names)
    slots = pool.max_unavailable(len(members))
    unnoticed = unhealthy_members(snapshot) - {node.name for node in members if node.unavailable}
    if slots + len(unnoticed) <= (len(members) - 1) // 2:
        return ""
    cause = (
        f"{listing(sorted(unnoticed))} is unhealthy"
        if unnoticed
        else f"pool master updates {slots} of {len(members)} nodes at once"
    )
    return f"the rollout could cost etcd its quorum: {cause}"

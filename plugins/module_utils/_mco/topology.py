"""What kind of cluster this is, and what it can afford to lose."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .._base.text import digest_of, listing
from .._kube import kinds
from .._kube.objects import dig_list, dig_map, dig_text
from .etcd import member_report
from .nodes import Node
from .pools import Pool
from .snapshot import Snapshot, remembered

ARO, ROSA_OR_OSD = "ARO", "ROSA or OSD"

_ARO_CONFIG = re.compile(r"99-(?:master|worker)-aro-(?:dns|etc-hosts-gateway-domains)")
_SMALL_TOPOLOGIES = ("SingleReplica", "DualReplica", "HighlyAvailableArbiter")
_ARBITER_LABEL = "node-role.kubernetes.io/arbiter"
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
    """Whether any reboot costs the cluster its API or its quorum, as with one or two nodes."""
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


@remembered
def _member_nodes(snapshot: Snapshot) -> list[Node]:
    """The nodes that can run an etcd member. Which of them do is not on record."""
    return [node for node in snapshot.nodes.values() if node.control_plane or _ARBITER_LABEL in node.labels]


def member_count(snapshot: Snapshot) -> int:
    """How many members etcd has, by its own count: in a replacement or after a restore there are fewer than nodes."""
    total = member_report(snapshot).total
    return len(_member_nodes(snapshot)) if total is None else total


def unhealthy_members(snapshot: Snapshot) -> set[str]:
    """The etcd members that are down: by etcd's own status, by node readiness, and for want of a Node."""
    nodes, report = _member_nodes(snapshot), member_report(snapshot)
    down = {node.name for node in nodes if not node.ready} | report.named
    without_node = member_count(snapshot) - len(down.union(node.name for node in nodes))
    unnamed = max(report.missing - len(down), without_node)
    return down | {f"an unnamed member ({number + 1})" for number in range(unnamed)}


def _spare_members(snapshot: Snapshot) -> int:
    """How many members may be down at once."""
    return (member_count(snapshot) - 1) // 2


def _why_uncounted(snapshot: Snapshot) -> str:
    doubt = member_report(snapshot).doubt
    return f"its members cannot be counted, as {doubt}" if doubt else ""


def _too_few(snapshot: Snapshot) -> str:
    return f"it has too few members ({member_count(snapshot)})"


def quorum_risk(snapshot: Snapshot, touched: Iterable[str]) -> str:
    """Why etcd could lose its quorum if these nodes went down one at a time, or "" where it cannot."""
    down = unhealthy_members(snapshot)
    for name in sorted({node.name for node in _member_nodes(snapshot)}.intersection(touched)):
        others = sorted(down - {name})
        cause = _why_uncounted(snapshot)
        if not cause and len(others) + 1 > _spare_members(snapshot):
            cause = f"{listing(others)} {'is' if len(others) == 1 else 'are'} down" if others else _too_few(snapshot)
        if cause:
            return f"etcd could lose its quorum without {name}: {cause}"
    return ""


def rollout_quorum_risk(snapshot: Snapshot, updated: Iterable[str]) -> str:
    """As quorum_risk, for the controller's own rollout: that waits while unavailable nodes fill maxUnavailable."""
    masters, names = control_plane(snapshot), set(updated)
    pool = snapshot.pools.get("master")
    if not pool or names.isdisjoint(node.name for node in masters):
        return quorum_risk(snapshot, names)
    slots, spare = pool.max_unavailable(len(masters)), _spare_members(snapshot)
    unnoticed = unhealthy_members(snapshot) - {node.name for node in masters if node.unavailable}
    cause = _why_uncounted(snapshot)
    if not cause and slots + len(unnoticed) > spare:
        if unnoticed:
            cause = f"{listing(sorted(unnoticed))} is unhealthy"
        elif spare < 1:
            cause = _too_few(snapshot)
        else:
            cause = f"pool master updates {slots} of {len(masters)} nodes at once"
    return f"the rollout could cost etcd its quorum: {cause}" if cause else ""


def identity_of(snapshot: Snapshot) -> str:
    """A digest that tells clusters apart, or "" if nothing was read. A clone may keep its id, so pools' UIDs count."""
    uids = sorted(pool.uid for pool in snapshot.pools.values())
    return digest_of([snapshot.cluster_id, uids]) if uids else ""

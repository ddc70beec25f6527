"""What kind of cluster this is, and what it can afford to lose."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .._base.text import digest_of, listing
from .._kube import kinds
from .._kube.objects import Ref, dig_list, dig_map, dig_text
from .builds import layering_config
from .etcd import member_report
from .nodes import Node
from .pools import Pool
from .releases import Behaviour
from .snapshot import Snapshot, remembered

ARO, ROSA_OR_OSD = "ARO", "ROSA or OSD"

_ARO_CONFIG = re.compile(r"99-(?:master|worker)-aro-(?:dns|etc-hosts-gateway-domains)")
_SINGLE, _DUAL, _WITH_ARBITER = "SingleReplica", "DualReplica", "HighlyAvailableArbiter"
_MEMBER_POOLS = ("master", "arbiter")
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


def has_small_control_plane(snapshot: Snapshot) -> bool:
    """Whether the control plane has one or two nodes by design, so that a reboot of one takes the API down."""
    if _topology(snapshot):
        return _topology(snapshot) in (_SINGLE, _DUAL)
    return len(snapshot.nodes) <= 2 and bool(control_plane(snapshot))


def drains_nodes(snapshot: Snapshot) -> bool:
    """Whether an update drains its node. Under a single control-plane node, not even the workers are drained."""
    single = _topology(snapshot) == _SINGLE if _topology(snapshot) else len(snapshot.nodes) == 1
    return not (single and snapshot.has(Behaviour.SINGLE_NODE_SKIPS_DRAIN))


def takes_turns_with(snapshot: Snapshot, pool: Pool) -> Pool | None:
    """The other pool, if any, whose unavailable nodes keep this one from updating."""
    coupled = _topology(snapshot) == _WITH_ARBITER and snapshot.has(Behaviour.ARBITER_TAKES_TURNS_WITH_MASTERS)
    others = [name for name in _MEMBER_POOLS if name != pool.name]
    return snapshot.pools.get(others[0]) if coupled and pool.name in _MEMBER_POOLS else None


@remembered
def is_layered(snapshot: Snapshot, pool: Pool) -> bool:
    builds = (dig_text(config.spec, "machineConfigPool", "name") for config in snapshot.all(kinds.MACHINE_OS_CONFIG))
    return _LAYERING_LABEL in pool.labels or pool.name in builds or any(n.layered for n in snapshot.nodes_of(pool))


def layering_configs(snapshot: Snapshot, nodes: Iterable[Node]) -> list[Ref]:
    """The MachineOSConfigs from which these nodes' images are built."""
    pools = dict.fromkeys(pool for pool in map(snapshot.pool_of, nodes) if pool)
    return [config.ref for pool in pools if (config := layering_config(snapshot, pool))]


@remembered
def control_plane(snapshot: Snapshot) -> list[Node]:
    """The nodes that can run an etcd member. Which of them do is not on record."""
    return [node for node in snapshot.nodes.values() if node.control_plane]


def member_count(snapshot: Snapshot) -> int:
    """How many members etcd has, by its own count: in a replacement or after a restore there are fewer than nodes."""
    total = member_report(snapshot).total
    return len(control_plane(snapshot)) if total is None else total


def unhealthy_members(snapshot: Snapshot) -> set[str]:
    """The etcd members that are down: by etcd's own status, by node readiness, and for want of a Node."""
    nodes, report = control_plane(snapshot), member_report(snapshot)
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
    for name in sorted({node.name for node in control_plane(snapshot)}.intersection(touched)):
        others = sorted(down - {name})
        cause = _why_uncounted(snapshot)
        if not cause and len(others) + 1 > _spare_members(snapshot):
            cause = f"{listing(others)} {'is' if len(others) == 1 else 'are'} down" if others else _too_few(snapshot)
        if cause:
            return f"etcd could lose its quorum without {name}: {cause}"
    return ""


def rollout_quorum_risk(snapshot: Snapshot, updated: Iterable[str]) -> str:
    """As quorum_risk, for the controller's own rollout: that waits while unavailable nodes fill maxUnavailable."""
    names = set(updated)
    slots = _rolling_member_pools(snapshot, names)
    if not slots:
        return quorum_risk(snapshot, names)
    watched = [*slots, *filter(None, (takes_turns_with(snapshot, pool) for pool in slots))]
    noticed = {node.name for pool in watched for node in snapshot.nodes_of(pool) if node.unavailable}
    unnoticed, spare = unhealthy_members(snapshot) - noticed, _spare_members(snapshot)
    # A pool that someone else has paused is released in a turn of its own.
    in_turns = any(takes_turns_with(snapshot, pool) or (pool.paused and not pool.paused_by_run) for pool in slots)
    widest = max(slots, key=slots.__getitem__)
    cause = _why_uncounted(snapshot)
    if not cause and (slots[widest] if in_turns else sum(slots.values())) + len(unnoticed) > spare:
        if unnoticed:
            cause = f"{listing(sorted(unnoticed))} is unhealthy"
        elif spare < 1:
            cause = _too_few(snapshot)
        elif slots[widest] > spare:
            cause = f"pool {widest.name} updates {slots[widest]} of {len(snapshot.nodes_of(widest))} nodes at once"
        else:
            cause = "pools master and arbiter update at the same time, unless one of them is paused"
    return f"the rollout could cost etcd its quorum: {cause}" if cause else ""


def _rolling_member_pools(snapshot: Snapshot, updated: set[str]) -> dict[Pool, int]:
    """The control plane's pools that hold any of these nodes, with how many nodes each updates at once."""
    pools = filter(None, map(snapshot.pools.get, _MEMBER_POOLS))
    return {
        pool: pool.max_unavailable(len(snapshot.nodes_of(pool)))
        for pool in pools
        if any(node.name in updated for node in snapshot.nodes_of(pool))
    }


def identity_of(snapshot: Snapshot) -> str:
    """A digest that tells clusters apart, or "" if nothing was read. A clone may keep its id, so pools' UIDs count."""
    uids = sorted(pool.uid for pool in snapshot.pools.values())
    return digest_of([snapshot.cluster_id, uids]) if uids else ""

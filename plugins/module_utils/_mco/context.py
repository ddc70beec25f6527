"""When each of the context kinds is worth reading. A cluster at rest costs three small lists."""

from __future__ import annotations

from typing import Callable

from .._kube import kinds
from .._kube.kinds import Kind
from .._kube.objects import Ref, dig_list
from .snapshot import Snapshot, remembered

ADMIN_GATES = Ref(kinds.CONFIG_MAP.name, "admin-gates", "openshift-config-managed")
ADMIN_ACKS = Ref(kinds.CONFIG_MAP.name, "admin-acks", "openshift-config")
ALWAYS_READ = (kinds.PINNED_IMAGE_SET, kinds.SIGNING_REQUEST, kinds.HOSTED_POOL)


def is_called_for(snapshot: Snapshot, kind: Kind) -> bool:
    """Whether the kind can explain anything, going by the snapshot's other kinds and the context kinds before it."""
    return _CONDITIONS[kind](snapshot)


@remembered
def _nodes_move(snapshot: Snapshot) -> bool:
    behind = any(pool.target != pool.current for pool in snapshot.pools.values())
    return behind or any(node.updating or node.degraded for node in snapshot.nodes.values())


def _is_unsettled(snapshot: Snapshot) -> bool:
    return _nodes_move(snapshot) or any(pool.is_true("Degraded") for pool in snapshot.pools.values())


def _has_several_owners(snapshot: Snapshot) -> bool:
    return len(snapshot.all(kinds.KUBELET_CONFIG)) > 1


def _pins_images(snapshot: Snapshot) -> bool:
    named = any(dig_list(pool.spec, "pinnedImageSets") for pool in snapshot.pools.values())
    return named or bool(snapshot.all(kinds.PINNED_IMAGE_SET))


def _drains(snapshot: Snapshot) -> bool:
    return any(node.being_drained for node in snapshot.nodes.values())


def _pauses(snapshot: Snapshot) -> bool:
    return any(pool.paused and not pool.paused_by_run for pool in snapshot.pools.values())


def _moves_machines(snapshot: Snapshot) -> bool:
    return _nodes_move(snapshot) and any(node.machine for node in snapshot.nodes.values())


_CONDITIONS: dict[Kind, Callable[[Snapshot], bool]] = {
    **dict.fromkeys(ALWAYS_READ, lambda snapshot: True),
    kinds.CONFIG_NODE: lambda snapshot: _nodes_move(snapshot) or _pins_images(snapshot),
    kinds.HEALTH_CHECK: _moves_machines,
    kinds.MACHINE: lambda snapshot: _moves_machines(snapshot) and bool(snapshot.all(kinds.HEALTH_CHECK)),
    kinds.VIRTUAL_MACHINE: lambda snapshot: any(pod.owner(kinds.VIRTUAL_MACHINE) for pod in snapshot.all(kinds.POD)),
    kinds.WEBHOOKS: _drains,
    kinds.MAINTENANCE: lambda snapshot: any(node.cordoned and node.done for node in snapshot.nodes.values()),
    **dict.fromkeys((kinds.COMPLIANCE_SUITE, kinds.UPGRADE_JOB), _pauses),
    kinds.REMEDIATION: lambda snapshot: _pauses(snapshot) and bool(snapshot.all(kinds.COMPLIANCE_SUITE)),
    # Preflight asks a cluster for these three. In a dump they cost next to nothing.
    kinds.NODE_SETTINGS: lambda snapshot: not snapshot.live,
    kinds.TUNED: lambda snapshot: not snapshot.live or _is_unsettled(snapshot),
    kinds.PERFORMANCE_PROFILE: lambda snapshot: (
        not snapshot.live or _is_unsettled(snapshot) or _has_several_owners(snapshot)
    ),
    kinds.ACM_POLICY: lambda snapshot: _is_unsettled(snapshot) or _pauses(snapshot) or _has_several_owners(snapshot),
}

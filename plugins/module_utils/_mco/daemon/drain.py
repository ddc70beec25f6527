"""What keeps a node from being drained."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._kube import kinds
from ..._kube.objects import KubeObject, dig_list, dig_text
from ..._kube.selectors import is_empty, selects
from ..nodes import Node
from ..snapshot import Snapshot
from ..topology import drains_nodes


class Blocker(NamedTuple):
    node: str
    pod: KubeObject
    budgets: tuple[KubeObject, ...]
    why: str


def drain_requested(node: Node) -> bool:
    """Whether the daemon has asked the controller for a drain, and waits for it."""
    return node.desired_drain.startswith("drain-") and node.desired_drain != node.applied_drain


def uncordon_requested(node: Node) -> bool:
    return node.desired_drain.startswith("uncordon-") and node.desired_drain != node.applied_drain


def drain_blockers(snapshot: Snapshot, nodes: Iterable[Node]) -> list[Blocker]:
    """The pods on these nodes that cannot be evicted, as far as the snapshot has pods and budgets."""
    names = {node.name for node in nodes} if drains_nodes(snapshot) else set()
    budgets: dict[str, list[KubeObject]] = {}
    for budget in snapshot.all(kinds.DISRUPTION_BUDGET):
        budgets.setdefault(budget.ref.namespace, []).append(budget)
    pods = [pod for pod in snapshot.all(kinds.POD) if dig_text(pod.spec, "nodeName") in names and _is_evicted(pod)]
    found = (_blocker(pod, budgets.get(pod.ref.namespace, [])) for pod in pods)
    return [blocker for blocker in found if blocker]


def workloads(snapshot: Snapshot, node: Node) -> list[KubeObject]:
    """The running pods that a drain of this node would remove, as far as the snapshot has them."""
    pods = [pod for pod in snapshot.all(kinds.POD) if dig_text(pod.spec, "nodeName") == node.name]
    return [pod for pod in pods if _is_evicted(pod) and pod.status.get("phase") == "Running"]


def _is_evicted(pod: KubeObject) -> bool:
    """Whether a drain removes the pod. It leaves DaemonSet pods and static pods where they are."""
    in_daemon_set = any(owner.get("kind") == kinds.DAEMON_SET.name for owner in pod.owners)
    return not in_daemon_set and "kubernetes.io/config.mirror" not in pod.annotations


def _blocker(pod: KubeObject, budgets: list[KubeObject]) -> Blocker | None:
    node = dig_text(pod.spec, "nodeName")
    if pod.deleting:
        held = dig_list(pod.metadata, "finalizers")
        return Blocker(node, pod, (), f"is held by the finalizer {held[0]}" if held else "is still terminating")
    if pod.status.get("phase") in ("Succeeded", "Failed", "Pending"):
        return None  # The API evicts these without asking any budget.
    covering = tuple(budget for budget in budgets if _covers(budget, pod))
    if len(covering) > 1:
        return Blocker(
            node, pod, covering, "is covered by several PodDisruptionBudgets, so the API refuses to evict it"
        )
    if covering and not covering[0].status.get("disruptionsAllowed") and not _may_go_unhealthy(covering[0], pod):
        return Blocker(node, pod, covering, f"is protected by {covering[0].ref}, which allows no disruption")
    return None


def _covers(budget: KubeObject, pod: KubeObject) -> bool:
    selector = budget.spec.get("selector")
    if is_empty(selector):
        # In policy/v1, unlike v1beta1, an empty selector means the whole namespace.
        return selector is not None and budget.raw.get("apiVersion") == kinds.DISRUPTION_BUDGET.api_version
    return selects(selector, pod.labels)


def _may_go_unhealthy(budget: KubeObject, pod: KubeObject) -> bool:
    """Whether the budget lets this pod go as unready: always, or by default while it has enough healthy pods."""
    if pod.is_true("Ready"):
        return False
    if budget.spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow":
        return True
    return budget_count(budget, "currentHealthy") >= budget_count(budget, "desiredHealthy") > 0


def budget_count(budget: KubeObject, key: str) -> int:
    """A number in a PodDisruptionBudget's status."""
    value = budget.status.get(key)
    return value if isinstance(value, int) else 0

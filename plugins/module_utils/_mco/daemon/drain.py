"""What keeps a node from being drained."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..._base.enums import TextEnum
from ..._base.text import duration, listing
from ..._kube import kinds
from ..._kube.objects import KubeObject, Ref, dig_list, dig_text, parse_time
from ..nodes import Node
from ..snapshot import CONTROLLER, Snapshot, remembered
from ..topology import drains_nodes
from .budgets import budgets_of, protects, why_never_allowed
from .messages import failed_evictions, quote

_LOG_LINES_READ, _LATEST_LINES = 200, 30
_WEBHOOK = re.compile(r'(?:admission|failed calling) webhook "([\w.-]+)"')


class Obstacle(TextEnum):
    """What holds a pod on a node that is being drained."""

    BUDGET = "budget"
    SEVERAL_BUDGETS = "several-budgets"
    VIRTUAL_MACHINE = "virtual-machine"
    WEBHOOK = "webhook"
    FINALIZER = "finalizer"
    VOLUME = "volume"
    GRACE_PERIOD = "grace-period"
    TERMINATING = "terminating"


class Blocker(NamedTuple):
    node: str
    pod: KubeObject
    budgets: tuple[KubeObject, ...]
    why: str
    obstacle: Obstacle = Obstacle.BUDGET
    # The objects behind the obstacle, beside the pod and its budgets.
    others: tuple[Ref, ...] = ()
    # No waiting will free the pod.
    certain: bool = False

    @property
    def culprits(self) -> list[Ref]:
        """The object to change comes first."""
        budgets = [budget.ref for budget in self.budgets]
        if self.obstacle in (Obstacle.BUDGET, Obstacle.SEVERAL_BUDGETS, Obstacle.WEBHOOK):
            return [*budgets, *self.others, self.pod.ref]
        return [self.pod.ref, *self.others, *budgets]


def drain_requested(node: Node) -> bool:
    """Whether the daemon has asked the controller for a drain, and waits for it."""
    return node.desired_drain.startswith("drain-") and node.desired_drain != node.applied_drain


def uncordon_requested(node: Node) -> bool:
    return node.desired_drain.startswith("uncordon-") and node.desired_drain != node.applied_drain


def drain_blockers(snapshot: Snapshot, nodes: Iterable[Node]) -> list[Blocker]:
    """The pods on these nodes that cannot be evicted, by the pods and budgets at hand and by the drain's errors."""
    return [blocker for node in nodes if drains_nodes(snapshot) for blocker in _blockers_on(snapshot, node)]


def cannot_be_drained(snapshot: Snapshot, node: Node) -> bool:
    """Whether a drain is under way that will never finish by itself."""
    under_way = node.being_drained and drain_requested(node)
    return under_way and any(blocker.certain for blocker in drain_blockers(snapshot, [node]))


@remembered
def _blockers_on(snapshot: Snapshot, node: Node) -> list[Blocker]:
    pods = {f"{pod.ref.namespace}/{pod.name}": pod for pod in _pods_by_node(snapshot).get(node.name, [])}
    unseen = not snapshot.live and not any(map(_is_evicted, pods.values()))
    errors = _eviction_errors(snapshot, node, unseen)
    for namespace, _, name in (key.rpartition("/") for key in errors if unseen):
        stub = {"kind": kinds.POD.name, "metadata": {"name": name, "namespace": namespace}}
        pods[f"{namespace}/{name}"] = KubeObject({**stub, "spec": {"nodeName": node.name}})
    found = (_blocker(snapshot, pod, errors.get(key, "")) for key, pod in pods.items() if _is_evicted(pod))
    return sorted(filter(None, found), key=lambda blocker: not blocker.certain)


def _eviction_errors(snapshot: Snapshot, node: Node, pods_unseen: bool) -> dict[str, str]:
    """The latest error for each pod that a drain failed to evict."""
    lines = snapshot.logs.get(CONTROLLER, [])[-_LOG_LINES_READ:]
    texts = [line for line in lines if not pods_unseen or f"node {node.name}:" in line]
    # Most lines name no node. They come every five seconds, so the last are this node's if no other is drained.
    if pods_unseen and [other for other in snapshot.nodes.values() if other.being_drained] == [node]:
        texts += [line for line in lines[-_LATEST_LINES:] if "will retry after" in line]
    texts += snapshot.logs.get(node.name, [])[-_LOG_LINES_READ:]
    report = snapshot.get(kinds.CONFIG_NODE, node.name)
    failing = report.condition_if("Drained", "Unknown") if report else None
    texts += [failing.message if failing else "", node.reason if node.degraded else ""]
    return {pod: error for text in texts for pod, error in failed_evictions(text).items()}


@remembered
def _pods_by_node(snapshot: Snapshot) -> dict[str, list[KubeObject]]:
    pods: dict[str, list[KubeObject]] = {}
    for pod in snapshot.all(kinds.POD):
        pods.setdefault(dig_text(pod.spec, "nodeName"), []).append(pod)
    return pods


def workloads(snapshot: Snapshot, node: Node) -> list[KubeObject]:
    """The running pods that a drain of this node would remove, as far as the snapshot has them."""
    pods = _pods_by_node(snapshot).get(node.name, [])
    return [pod for pod in pods if _is_evicted(pod) and pod.status.get("phase") == "Running"]


def _is_evicted(pod: KubeObject) -> bool:
    """Whether a drain removes the pod. It leaves DaemonSet pods and static pods where they are."""
    in_daemon_set = any(owner.get("kind") == kinds.DAEMON_SET.name for owner in pod.owners)
    return not in_daemon_set and "kubernetes.io/config.mirror" not in pod.annotations


def _blocker(snapshot: Snapshot, pod: KubeObject, error: str) -> Blocker | None:
    held = Blocker(dig_text(pod.spec, "nodeName"), pod, (), "")
    if pod.deleting:
        return _terminating(snapshot, held)
    if pod.status.get("phase") in ("Succeeded", "Failed", "Pending"):
        return None  # The API evicts these without asking any budget.
    covering = budgets_of(snapshot, pod) if pod.status or not error else ()
    if len(covering) > 1:
        why = "is covered by several PodDisruptionBudgets, so the API refuses to evict it"
        return held._replace(budgets=covering, why=why, obstacle=Obstacle.SEVERAL_BUDGETS, certain=True)
    held = held._replace(budgets=tuple(budget for budget in covering if protects(budget, pod)))
    webhook = "".join(_WEBHOOK.findall(error)[:1])
    if pod.owner(kinds.VIRTUAL_MACHINE) or webhook.endswith("kubevirt.io"):
        return _virtual_machine(snapshot, held, refused=bool(held.budgets or error))
    if webhook:
        owners = (item for item in snapshot.all(kinds.WEBHOOKS) if webhook in _webhook_names(item))
        why = f"is kept by the webhook {webhook}: {quote(error.lstrip(':').rstrip('], '), most=200)}"
        return held._replace(budgets=(), why=why, obstacle=Obstacle.WEBHOOK, others=tuple(item.ref for item in owners))
    if error and not pod.status:
        return _by_error_alone(held, error)
    if not held.budgets:
        return None
    lasting = why_never_allowed(snapshot, held.budgets[0], pod)
    why = f"is protected by {held.budgets[0].ref}, which allows no disruption"
    return held._replace(why=f"{why}: {lasting}" if lasting else why, certain=bool(lasting))


def _by_error_alone(held: Blocker, error: str) -> Blocker:
    """A drain retries an eviction only while it is refused for a budget, and then waits for the pod to end."""
    if "to terminate" in error:
        return held._replace(why="was evicted, and does not terminate", obstacle=Obstacle.TERMINATING)
    return held._replace(why="cannot be evicted, most likely for its disruption budget")


def _webhook_names(configuration: KubeObject) -> list[str]:
    return [dig_text(hook, "name") for hook in dig_list(configuration.raw, "webhooks")]


def _terminating(snapshot: Snapshot, held: Blocker) -> Blocker:
    pod = held.pod
    deadline = parse_time(pod.metadata.get("deletionTimestamp"))
    claims = [dig_text(volume, "persistentVolumeClaim", "claimName") for volume in dig_list(pod.spec, "volumes")]
    volumes = tuple(Ref(kinds.VOLUME_CLAIM.name, name, pod.ref.namespace) for name in claims if name)
    if deadline and deadline > snapshot.now and pod.status.get("phase") == "Running":
        left = duration((deadline - snapshot.now).total_seconds())
        return held._replace(why=f"is still terminating, with {left} of grace left", obstacle=Obstacle.GRACE_PERIOD)
    if pod.finalizers:
        return held._replace(why=f"is held by the finalizer {pod.finalizers[0]}", obstacle=Obstacle.FINALIZER)
    if volumes:
        why = f"is still terminating, most likely as the volume of {listing(volumes)} does not unmount"
        return held._replace(why=why, obstacle=Obstacle.VOLUME, others=volumes)
    return held._replace(why="is still terminating", obstacle=Obstacle.TERMINATING)


def _virtual_machine(snapshot: Snapshot, held: Blocker, refused: bool) -> Blocker | None:
    """KubeVirt refuses every eviction while it migrates the machine, so a refusal alone is no fault."""
    ref = held.pod.owner(kinds.VIRTUAL_MACHINE)
    machine = snapshot.objects.get(ref) if ref else None
    strategy = dig_text(machine.spec, "evictionStrategy") if machine else ""
    pinned = machine.condition_if("LiveMigratable", "False") if machine else None
    must_migrate = strategy == "LiveMigrate" or (refused and strategy in ("", "LiveMigrate"))
    held = held._replace(obstacle=Obstacle.VIRTUAL_MACHINE, others=(ref,) if ref else ())
    if pinned and must_migrate:
        why = f"runs a virtual machine that cannot be live-migrated: {quote(pinned.message or pinned.reason)}"
        return held._replace(why=why, certain=True)
    waits = refused or (must_migrate and snapshot.nodes[held.node].being_drained)
    return held._replace(why="runs a virtual machine that has not been live-migrated") if waits else None

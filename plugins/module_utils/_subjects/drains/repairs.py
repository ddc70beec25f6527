"""unblock_drains: frees a pod that its budget keeps on a draining node, with the least harm."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from ..._kube import kinds
from ..._kube.objects import KubeObject, Ref, dig_text
from ..._mco.daemon.drain import Blocker, Obstacle, drain_blockers
from ..._mco.nodes import Node
from ..._mco.workloads import deployment_of, why_restart_fails
from ..._planning.gate import objection, rollout_hold
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..._planning.steps import Permission, Step
from ..nodes.guards import released_by
from .rules import NODE_DRAIN_BLOCKED

ROLE = "unblock_drains"
RESTART, DELETE = "mco_restart_workloads", "mco_delete_pods"
RESTARTED_AT = ["spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"]


@dataclass(frozen=True)
class FreePod(Step):
    frees_nodes = True
    verb: ClassVar[str]
    # The object that is written.
    ref: Ref
    node: str
    pod: str
    pod_uid: str

    def permissions(self) -> list[Permission]:
        return [Permission(verb, kinds.BY_NAME[self.ref.kind], self.ref.namespace) for verb in ("get", self.verb)]

    def touches(self) -> list[Ref]:
        return [self.ref]


@dataclass(frozen=True)
class RestartWorkload(FreePod):
    op, verb = "restart_workload", "patch"

    def describe(self) -> str:
        return f"restart {self.ref}, and wait until its pod has left {self.node}"


@dataclass(frozen=True)
class DeletePod(FreePod):
    op, verb = "delete_pod", "delete"

    def describe(self) -> str:
        return f"back up and delete {self.ref}, with its grace period"


def plan_unblocking(given: PlanInput) -> Iterator[Repair]:
    wanted = given.options.nodes
    for finding in given.diagnosis.of(NODE_DRAIN_BLOCKED):
        for name in finding.names(kinds.NODE.name):
            repairs = unblocking(given, given.snapshot.nodes[name]) if name in wanted or not wanted else []
            yield from (replace(repair, findings=(finding.id,)) for repair in repairs)


def unblocking(given: PlanInput, node: Node) -> list[Repair]:
    """A repair for each pod that may be freed, with its cost and its holds, as the cluster is now."""
    snapshot, pool = given.snapshot, given.snapshot.pool_of(node)
    blockers = drain_blockers(snapshot, [node])
    if pool is None:
        return []
    holds = [*filter(None, [rollout_hold(snapshot, given.judge, pool)])]
    if why := objection(snapshot, given.judge, node.desired):
        holds.append(Hold(f"its cause comes first: {node.name} would go on to {node.desired}, a bad config: {why}"))
    blank = Repair(
        ROLE,
        "",
        Stage.NODE,
        "",
        pools=(pool.name,),
        nodes=(node.name,),
        reboots=tuple(dict.fromkeys([node.name, *released_by(given, node, pool)])),
        holds=tuple(holds),
    )
    staying = [item for item in blockers if not _may_be_freed(item) and not item.pod.deleting]
    repairs = (_freeing(given, blank, blocker, staying) for blocker in blockers if _may_be_freed(blocker))
    # Restarts first, since they cost nothing. One restart moves all of a Deployment's pods.
    return sorted(
        {repair.key: repair for repair in repairs}.values(), key=lambda item: isinstance(item.steps[0], DeletePod)
    )


def _may_be_freed(blocker: Blocker) -> bool:
    """A guard pod does nothing but keep a control-plane node from being drained at the wrong moment."""
    pod = blocker.pod
    guards = pod.ref.namespace.startswith("openshift-") and "guard" in (*pod.name.split("-"), pod.labels.get("app"))
    by_budget = blocker.obstacle in (Obstacle.BUDGET, Obstacle.SEVERAL_BUDGETS) and bool(blocker.budgets)
    return by_budget and not guards and pod.labels.get("kubevirt.io") != "virt-launcher"


def _freeing(given: PlanInput, blank: Repair, blocker: Blocker, staying: list[Blocker]) -> Repair:
    pod, options = blocker.pod, given.options
    deployment, why_not = deployment_of(pod), why_restart_fails(given.snapshot, pod)
    on_node = (blocker.node, pod.name, pod.uid)
    restarting = deployment and (
        _name(deployment) in options.restart_workloads or _name(pod.ref) not in options.delete_pods
    )
    if deployment and restarting and not why_not:
        warning = f"this restarts {deployment}; its old pod ends once a new one is ready on another node"
        unnamed = Hold(f"{deployment} is someone else's workload", RESTART, ([_name(deployment)],), warning=warning)
        return replace(
            blank,
            key=f"{deployment}@{blocker.node}",
            summary=f"Move {deployment} off {blocker.node} by a rolling restart",
            steps=(RestartWorkload(deployment, *on_node),),
            holds=(*blank.holds, *([] if _name(deployment) in options.restart_workloads else [unnamed])),
        )
    harm = _downtime(pod)
    holds = [Hold(f"the downtime would be in vain: {item.pod.ref} {item.why}") for item in staying[:1]]
    if _name(pod.ref) not in options.delete_pods:
        warning = f"this deletes {pod.ref} against its budget: {harm}"
        holds.append(Hold(f"{pod.ref} is someone else's pod", DELETE, ([_name(pod.ref)],), warning=warning))
    return replace(
        blank,
        key=f"{pod.ref}@{blocker.node}",
        summary=f"Delete {pod.ref}, which blocks the drain of {blocker.node}",
        steps=(DeletePod(pod.ref, *on_node),),
        holds=(*blank.holds, *holds),
        notes=(harm, *([f"a rolling restart cannot move it: {why_not}"] if why_not else [])),
    )


def _name(ref: Ref) -> str:
    return f"{ref.namespace}/{ref.name}"


def _downtime(pod: KubeObject) -> str:
    if not pod.owners:
        return "nothing creates it again, so the downtime lasts until its owner does"
    owner = f"{dig_text(pod.owners[0], 'kind')}/{dig_text(pod.owners[0], 'name')}"
    return f"the downtime lasts until {owner} has a new pod ready, and comes again if that blocks another node's drain"

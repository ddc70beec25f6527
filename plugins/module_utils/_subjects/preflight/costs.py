"""What a rollout would run into: the operator's limits on its cost, and drains that would not finish."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..._base.options import Options
from ..._base.text import count, listing
from ..._diagnosis.findings import Finding, Severity
from ..._kube import kinds
from ..._kube.objects import KubeObject, Ref
from ..._mco.daemon.budgets import allows_none, budget_count, gives_way, pods_of, would_spare_one
from ..._mco.daemon.disruption import DRAIN, REBOOT
from ..._mco.daemon.drain import Blocker, Obstacle, drain_blockers
from ..._mco.nodes import Node
from ..._mco.render.impact import Impact
from ..._mco.render.manifests import Manifest
from ..._mco.snapshot import Snapshot
from ..._mco.topology import control_plane, drains_nodes
from ..drains.remedies import how_to_free
from ..drains.rules import NODE_DRAIN_BLOCKED

CHANGE_TOO_COSTLY = "change_too_costly"
_DO_NOT = "delete the budget or its pods without the owner's consent"


def disrupted(snapshot: Snapshot, cost: Sequence[Impact]) -> list[Node]:
    return [snapshot.nodes[name] for entry in cost if entry.cost.action in (DRAIN, REBOOT) for name in entry.nodes]


def over_the_limits(snapshot: Snapshot, cost: Sequence[Impact], options: Options) -> Iterator[Finding]:
    """A paused pool counts, since its nodes pay once it is unpaused. So does a reboot that is only assumed."""
    nodes, most = disrupted(snapshot, cost), options.reject_reboots_over
    if most is not None and len(nodes) > most:
        summary = f"the change drains or reboots {count(len(nodes), 'node')}, and mco_reject_reboots_over is {most}"
        yield _too_costly("reboots", summary, cost, nodes)
    members = [node for node in control_plane(snapshot) if node in nodes]
    if members and options.reject_control_plane:
        names = listing(node.name for node in members)
        yield _too_costly(
            "control-plane", f"the change disrupts {names}, and mco_reject_control_plane is set", cost, members
        )


def _too_costly(key: str, summary: str, cost: Sequence[Impact], nodes: Sequence[Node]) -> Finding:
    names = {node.name for node in nodes}
    entries = [entry for entry in cost if names.intersection(entry.nodes)]
    pools = tuple(dict.fromkeys(entry.pool for entry in entries))
    return Finding(
        CHANGE_TOO_COSTLY,
        key,
        Severity.CRITICAL,
        tuple(Ref(kinds.POOL.name, name) for name in pools),
        summary,
        "Narrow the change, or merge it in a maintenance window with a higher limit.",
        evidence=tuple(f"pool {entry.pool}: {entry.cost.why}" for entry in entries),
        pools=pools,
    )


def relaxed_budgets(snapshot: Snapshot, manifests: Sequence[Manifest]) -> set[Ref]:
    """The disruption budgets that the change deletes, points at other pods, or lets spare one."""
    relaxed = set()
    for item in manifests:
        old, spec = snapshot.objects.get(item.ref), KubeObject(item.raw).spec
        if old and item.ref.kind == kinds.DISRUPTION_BUDGET.name:
            moved = spec.get("selector", old.spec.get("selector")) != old.spec.get("selector")
            relaxed |= (
                {item.ref} if item.delete or moved or (allows_none(old) and would_spare_one(old, spec)) else set()
            )
    return relaxed


def blocked_drains(snapshot: Snapshot, nodes: Sequence[Node], relaxed: Collection[Ref] = ()) -> Iterator[Finding]:
    """Finds what would stop the drain of these nodes."""
    if not nodes or not drains_nodes(snapshot):
        return
    by_culprit: dict[Ref, list[Blocker]] = {}
    for blocker in drain_blockers(snapshot, nodes):
        if lasts(snapshot, blocker) and not any(budget.ref in relaxed for budget in blocker.budgets):
            by_culprit.setdefault(blocker.culprits[0], []).append(blocker)
    for culprit, blockers in by_culprit.items():
        homes = list(dict.fromkeys(blocker.node for blocker in blockers))
        objects = [
            *(ref for blocker in blockers for ref in blocker.culprits),
            *(snapshot.nodes[name].ref for name in homes),
        ]
        yield Finding(
            NODE_DRAIN_BLOCKED,
            f"{culprit.namespace}/{culprit.name}",
            Severity.WARNING,
            tuple(dict.fromkeys(objects)),
            f"the drain of {listing(homes)} would not finish: {blockers[0].pod.ref} {blockers[0].why}",
            how_to_free(blockers),
            evidence=tuple(f"{blocker.pod.ref} runs on {blocker.node}" for blocker in blockers[:5]),
            impact="the rollout stops there, with the node cordoned",
            do_not=_DO_NOT,
        )
    for budget in snapshot.all(kinds.DISRUPTION_BUDGET):
        if budget.ref not in relaxed and _stays_at_zero(snapshot, budget) and not pods_of(snapshot, budget):
            yield _somewhere(budget)


def lasts(snapshot: Snapshot, blocker: Blocker) -> bool:
    """A virtual machine is migrated, and a pod that terminates is on its way."""
    by_budget = blocker.obstacle is Obstacle.BUDGET and blocker.budgets
    return blocker.certain or bool(by_budget and _stays_at_zero(snapshot, blocker.budgets[0]))


def _stays_at_zero(snapshot: Snapshot, budget: KubeObject) -> bool:
    """While a node is drained, budgets are used up for a moment. Pods that are down may be evicted, if it says so."""
    if not allows_none(budget) or gives_way(snapshot, budget):
        return False
    if not budget_count(budget, "currentHealthy") and budget.spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow":
        return False
    return _wants_all(budget) or not any(node.updating for node in snapshot.nodes.values())


def _wants_all(budget: KubeObject) -> bool:
    return budget_count(budget, "desiredHealthy") >= budget_count(budget, "expectedPods")


def _somewhere(budget: KubeObject) -> Finding:
    expected, healthy, needed = (
        budget_count(budget, key) for key in ("expectedPods", "currentHealthy", "desiredHealthy")
    )
    return Finding(
        NODE_DRAIN_BLOCKED,
        f"{budget.ref.namespace}/{budget.name}",
        Severity.WARNING,
        (budget.ref,),
        f"{budget.ref} allows no disruption, so the drain of a node with its pods would not finish",
        "Ask its owner to " + ("add a replica or relax the budget." if _wants_all(budget) else "heal the other pods."),
        evidence=(
            f"it needs {needed} of {count(expected, 'pod')} healthy, and {healthy} are",
            "its pods are not at hand",
        ),
        impact="the rollout stops at the first node that runs one of its pods",
        do_not=_DO_NOT,
    )

"""Which PodDisruptionBudgets protect a pod, and whether they will ever let it go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ..._kube import kinds
from ..._kube.objects import Json, KubeObject, dig_map, dig_text, share_of
from ..._kube.selectors import is_empty, selects
from ..snapshot import Snapshot, remembered
from .messages import quote
from .progress import older_than

# An autoscaler brings a node within this time, if it is going to.
_SCHEDULING_SECONDS = 900


def budgets_of(snapshot: Snapshot, pod: KubeObject) -> tuple[KubeObject, ...]:
    return tuple(budget for budget in _by_namespace(snapshot).get(pod.ref.namespace, []) if _covers(budget, pod))


@remembered
def _by_namespace(snapshot: Snapshot) -> dict[str, list[KubeObject]]:
    budgets: dict[str, list[KubeObject]] = {}
    for budget in snapshot.all(kinds.DISRUPTION_BUDGET):
        budgets.setdefault(budget.ref.namespace, []).append(budget)
    return budgets


def allows_none(budget: KubeObject) -> bool:
    return bool(budget_count(budget, "expectedPods")) and not budget_count(budget, "disruptionsAllowed")


def would_spare_one(budget: KubeObject, spec: Json) -> bool:
    """Whether the budget would allow a disruption with this spec. A percentage rounds up."""
    expected, stated = budget_count(budget, "expectedPods"), spec.get("maxUnavailable", spec.get("minAvailable"))
    number = share_of(stated, expected, round_up=True)
    if number is None:
        return False
    return budget_count(budget, "currentHealthy") > (expected - number if "maxUnavailable" in spec else number)


def doubtful_namespaces(budgets: Iterable[KubeObject]) -> set[str]:
    """Where the API may refuse an eviction: a budget allows none, or two budgets may cover one pod."""
    budgets = list(budgets)
    counts = Counter(budget.ref.namespace for budget in budgets)
    return {budget.ref.namespace for budget in budgets if allows_none(budget) or counts[budget.ref.namespace] > 1}


def pods_of(snapshot: Snapshot, budget: KubeObject) -> list[KubeObject]:
    return [
        pod for pod in snapshot.all(kinds.POD) if pod.ref.namespace == budget.ref.namespace and _covers(budget, pod)
    ]


def gives_way(snapshot: Snapshot, budget: KubeObject) -> bool:
    """Whether an operator will lift a block in a drain: all is healthy, and the role has a pod to move to."""
    if budget_count(budget, "currentHealthy") < budget_count(budget, "expectedPods"):
        return False
    pods, labels = pods_of(snapshot, budget), dig_map(budget.spec, "selector", "matchLabels")
    if not pods or not _selects_a_role(budget):
        return all(_is_steered(budget, pod) for pod in pods or [KubeObject({})])
    group = {key: value for key, value in labels.items() if "role" not in key.lower()}
    homes = {
        dig_text(pod.spec, "nodeName")
        for pod in snapshot.all(kinds.POD)
        if pod.ref.namespace == budget.ref.namespace and group.items() <= pod.labels.items() and pod.is_true("Ready")
    }
    return len(homes) > 1


def protects(budget: KubeObject, pod: KubeObject) -> bool:
    return not budget.status.get("disruptionsAllowed") and not _may_go_unhealthy(budget, pod)


def why_never_allowed(snapshot: Snapshot, budget: KubeObject, pod: KubeObject) -> str:
    """Why a budget that allows no disruption now will not come to allow one, or ""."""
    expected = budget_count(budget, "expectedPods")
    if budget.observed and budget_count(budget, "desiredHealthy") >= expected > 0 and not _is_steered(budget, pod):
        return "it wants its only pod to stay" if expected == 1 else f"it wants all {expected} of its pods to stay"
    for other in snapshot.all(kinds.POD):
        refusal = other.condition_if("PodScheduled", "False") if other.ref.namespace == pod.ref.namespace else None
        if refusal and _covers(budget, other) and older_than(snapshot, refusal.since, _SCHEDULING_SECONDS):
            return f"it waits for {other.name}, which cannot be scheduled: {quote(refusal.message, most=200)}"
    return ""


def _is_steered(budget: KubeObject, pod: KubeObject) -> bool:
    """Whether an operator may lift the block. Those of databases and storage move a role, or swap the budget."""
    if _selects_a_role(budget):
        return True
    plain_deployment = any(owner.get("kind") == "ReplicaSet" for owner in pod.owners)
    return bool(budget.owners) and (not plain_deployment or "maxUnavailable" in budget.spec)


def _selects_a_role(budget: KubeObject) -> bool:
    return any("role" in key.lower() for key in dig_map(budget.spec, "selector", "matchLabels"))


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

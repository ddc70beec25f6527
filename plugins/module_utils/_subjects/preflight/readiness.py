"""What is harmless today and would hold up an upgrade. Only preflight asks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._base.text import count
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.node_findings import grouped, pool_names_of
from ..._kube import kinds
from ..._mco.daemon.budgets import budget_count
from ..._mco.snapshot import Snapshot
from ..._mco.topology import control_plane, drains_nodes, has_small_control_plane, rollout_quorum_risk
from ..drains.rules import NODE_DRAIN_BLOCKED
from ..operator.status_rules import OPERATOR_DEGRADED
from ..pools.rules import POOL_PAUSED
from ..registries.rules import coming_policy_conflicts
from .changes import quorum_finding


def upgrade_findings(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    """The findings, with those raised that an upgrade would run into, and those added that only it would."""
    raised = [_raised(finding) for finding in findings]
    known = {ref for finding in findings for ref in finding.objects}
    raised += [finding for finding in _tight_budgets(snapshot) if finding.objects[0] not in known]
    raised += [*coming_policy_conflicts(snapshot), *_quorum_at_risk(snapshot)]
    if all(finding.severity == Severity.INFO for finding in raised):
        raised += _not_upgradeable(snapshot)
    return raised


def _raised(finding: Finding) -> Finding:
    if finding.rule != POOL_PAUSED or finding.severity != Severity.INFO:
        return finding
    impact = "an upgrade does not reach its nodes, and cannot finish if it is the control plane's pool"
    return replace(finding, severity=Severity.WARNING, impact=impact)


def _quorum_at_risk(snapshot: Snapshot) -> list[Finding]:
    """Each pool is judged alone. An upgrade needs both master and arbiter, so neither can be paused for the other."""
    if has_small_control_plane(snapshot) or kinds.NODE not in snapshot.complete:
        return []
    members = grouped(("".join(pool_names_of(snapshot, [node])), node) for node in control_plane(snapshot))
    risks = (rollout_quorum_risk(snapshot, [node.name for node in nodes]) for _, nodes in members)
    risk = next(filter(None, risks), "")
    return [quorum_finding(snapshot, f"an upgrade reboots the control plane, and {risk}")] if risk else []


def _tight_budgets(snapshot: Snapshot) -> Iterator[Finding]:
    if not drains_nodes(snapshot):
        return
    draining = any(node.updating for node in snapshot.nodes.values())
    for budget in snapshot.all(kinds.DISRUPTION_BUDGET):
        expected, healthy, needed = (
            budget_count(budget, key) for key in ("expectedPods", "currentHealthy", "desiredHealthy")
        )
        always = needed >= expected
        # While a node is drained, budgets are used up for a moment. Pods that are down may be evicted, if it says so.
        evictable = not healthy and budget.spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow"
        if not expected or budget_count(budget, "disruptionsAllowed") or evictable or (draining and not always):
            continue
        yield Finding(
            rule=NODE_DRAIN_BLOCKED,
            key=f"{budget.ref.namespace}/{budget.name}",
            severity=Severity.WARNING,
            objects=(budget.ref,),
            summary=f"{budget.ref} allows no disruption, so the drain of a node with its pods would not finish",
            evidence=(f"it needs {needed} of {count(expected, 'pod')} healthy, and {healthy} are",),
            impact="an upgrade stops at the first node that runs one of its pods",
            advice="Ask its owner to " + ("add a replica or relax the budget." if always else "heal the other pods."),
            do_not="delete the budget or its pods without the owner's consent",
        )


def _not_upgradeable(snapshot: Snapshot) -> Iterator[Finding]:
    condition = snapshot.operator.condition("Upgradeable") if snapshot.operator else None
    if snapshot.operator and condition and condition.status == "False":
        yield Finding(
            rule=OPERATOR_DEGRADED,
            key="not-upgradeable",
            severity=Severity.WARNING,
            objects=(snapshot.operator.ref,),
            summary=f"the machine-config operator says Upgradeable=False ({condition.reason or 'no reason given'})",
            evidence=(condition.message,),
            impact="an upgrade to the next minor release is refused",
            advice="Do what its message asks, then run preflight again.",
            since=condition.since,
        )

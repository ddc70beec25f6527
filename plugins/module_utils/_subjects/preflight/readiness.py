"""What is harmless today and would hold up an upgrade. Only preflight asks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._diagnosis.findings import RUN_IN_PROGRESS, Finding, Severity
from ..._diagnosis.node_findings import grouped, pool_names_of
from ..._kube import kinds
from ..._mco.releases import Release, is_same_minor
from ..._mco.snapshot import Snapshot
from ..._mco.topology import control_plane, has_small_control_plane, rollout_quorum_risk
from ..operator.status_rules import OPERATOR_DEGRADED
from ..pools.rules import POOL_PAUSED
from ..registries.rules import coming_policy_conflicts
from .changes import quorum_finding
from .costs import blocked_drains
from .target_release import target_findings


def upgrade_findings(snapshot: Snapshot, findings: Sequence[Finding], target: Release | None = None) -> list[Finding]:
    """The findings, with those raised that an upgrade would run into, and those added that only it would."""
    raised = [_raised(finding) for finding in findings]
    blocked = blocked_drains(snapshot, list(snapshot.nodes.values()))
    known = {ref for finding in findings for ref in finding.objects}
    raised += [finding for finding in blocked if finding.objects[0] not in known]
    raised += [*coming_policy_conflicts(snapshot), *_quorum_at_risk(snapshot)]
    raised += target_findings(snapshot, target) if target else []
    within_minor = target and snapshot.release and is_same_minor(target, snapshot.release)
    if all(finding.severity == Severity.INFO for finding in raised) and not within_minor:
        raised += _not_upgradeable(snapshot)
    return raised


def _raised(finding: Finding) -> Finding:
    if finding.rule not in (POOL_PAUSED, RUN_IN_PROGRESS) or finding.severity != Severity.INFO:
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

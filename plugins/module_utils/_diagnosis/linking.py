"""Links each symptom to its causes, and puts the causes first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from .._mco.snapshot import Snapshot
from .findings import Finding, Severity, Trait
from .rule import Cause, Rule
from .withholding import withhold_releases

_RANK = {severity: rank for rank, severity in enumerate(Severity)}


def link(snapshot: Snapshot, found: Sequence[Finding], rules: Sequence[Rule]) -> list[Finding]:
    by_id = {rule.id: rule for rule in rules}
    findings = [replace(item, traits=item.traits.union(by_id[item.rule].traits)) for item in found]
    for revise in filter(None, (rule.revise for rule in rules)):
        findings = revise(snapshot, findings)
    candidates: dict[str | Trait, list[Finding]] = {}
    for finding in findings:
        sources: list[str | Trait] = [finding.rule, *finding.traits]
        for source in sources if finding.severity != Severity.INFO else ():
            candidates.setdefault(source, []).append(finding)

    def causes_of(symptom: Finding, causes: Sequence[Cause]) -> tuple[str, ...]:
        linked = (
            item.id for source, when in causes for item in candidates.get(source, ()) if when(snapshot, symptom, item)
        )
        return tuple(dict.fromkeys([*symptom.caused_by, *linked]))

    linked = [replace(item, caused_by=causes_of(item, by_id[item.rule].causes)) for item in findings]
    return _causes_first(withhold_releases(snapshot, linked))


def _causes_first(findings: Sequence[Finding]) -> list[Finding]:
    """The worst trouble first, and within it each cause before its symptoms."""
    by_id = {finding.id: finding for finding in findings}

    @cache
    def depth(finding_id: str) -> int:
        return max((depth(cause) + 1 for cause in by_id[finding_id].caused_by if cause in by_id), default=0)

    ranks = {finding.id: _RANK[finding.severity] for finding in findings}
    for finding in sorted(findings, key=lambda item: -depth(item.id)):
        for cause in finding.caused_by:
            ranks[cause] = min(ranks.get(cause, 0), ranks[finding.id])
    return sorted(findings, key=lambda finding: (ranks[finding.id], depth(finding.id), finding.id))

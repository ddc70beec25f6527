"""Keeps advice that would let nodes move out of the findings on a pool that is bound for a bad config."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base.text import listing
from .._mco.snapshot import Snapshot
from .findings import Finding, Trait

_OBSTACLES = {Trait.ADVICE_RELEASES, Trait.HOLDS_UP_POOL, Trait.STOPS_RENDERING, Trait.HOLDS_BACK_CHANGES}


def withhold_releases(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    """Replaces advice that releases a bad config, and puts a warning before advice that removes another obstacle."""
    dangers = [finding for finding in findings if finding.bad_configs or finding.bad_source]
    result = []
    for finding in findings:
        concerned = not finding.bad_configs and finding.traits & _OBSTACLES
        ahead = [danger for danger in dangers if concerned and _would_release(snapshot, finding, danger)]
        result.append(_withheld(finding, ahead) if ahead else finding)
    return result


def _would_release(snapshot: Snapshot, finding: Finding, danger: Finding) -> bool:
    pools = [snapshot.pools[name] for name in finding.pools if name in snapshot.pools]
    destinations = {*finding.leads_to, *(pool.target for pool in pools)}
    in_source = danger.bad_source and any(pool.name in danger.pools for pool in pools)
    return in_source or not destinations.isdisjoint(danger.bad_configs)


def _withheld(finding: Finding, dangers: Sequence[Finding]) -> Finding:
    causes = [danger for danger in dangers if not danger.caused_by] or dangers
    first = f"First resolve {listing((danger.id for danger in causes), 3)}"
    if Trait.ADVICE_RELEASES in finding.traits:
        advice = f"Leave this as it is for now: it keeps nodes from a bad config. {first}."
        return replace(finding, advice=advice, do_not="let the rollout go on while its config is bad")
    return replace(
        finding, advice=f"{first}, or mending this sends nodes to a bad config. After that: {finding.advice}"
    )

"""Keeps advice that would let nodes move out of the findings on a pool that is bound for a bad config."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from .._base.text import listing
from .._kube import kinds
from .._mco.snapshot import Snapshot
from .._subjects.machine_configs.fatal_rules import CONFIG_FATAL
from .findings import Finding

# To follow their advice is to release the rollout.
_RELEASING = ("pool_paused", "pool_blocked", "node_left_cordoned", "node_drain_blocked", "node_stranded")


def withhold_releases(snapshot: Snapshot, findings: Sequence[Finding], obstacles: Collection[str]) -> list[Finding]:
    """`obstacles` are the other rules whose faults can be what holds a rollout back. Their advice gets a warning."""
    dangers = [finding for finding in findings if finding.bad_configs or finding.rule == CONFIG_FATAL]
    result = []
    for finding in findings:
        concerned = not finding.bad_configs and (finding.rule in _RELEASING or finding.rule in obstacles)
        ahead = [danger for danger in dangers if concerned and _would_release(snapshot, finding, danger)]
        result.append(_withheld(snapshot, finding, ahead) if ahead else finding)
    return result


def _would_release(snapshot: Snapshot, finding: Finding, danger: Finding) -> bool:
    if finding.rule == "node_drain_blocked":
        nodes = filter(None, map(snapshot.nodes.get, finding.names(kinds.NODE.name)))
        if any(node.desired in danger.bad_configs for node in nodes):
            return True
    pools = [snapshot.pools[name] for name in finding.pools if name in snapshot.pools]
    # A source that is still fatal will be in the pool's next target.
    in_source = danger.rule == CONFIG_FATAL and danger.objects[0].name not in danger.bad_configs
    return any(pool.target in danger.bad_configs or (in_source and pool.name in danger.pools) for pool in pools)


def _withheld(snapshot: Snapshot, finding: Finding, dangers: Sequence[Finding]) -> Finding:
    causes = [danger for danger in dangers if not danger.caused_by] or dangers
    first = f"First resolve {listing((danger.id for danger in causes), 3)}"
    ours = finding.rule == "pool_paused" and snapshot.pools[finding.key].paused_by_run
    if finding.rule in _RELEASING and not ours:
        advice = f"Leave this as it is for now: it keeps nodes from a bad config. {first}."
        return replace(finding, advice=advice, do_not="let the rollout go on while its config is bad")
    return replace(
        finding, advice=f"{first}, or mending this sends nodes to a bad config. After that: {finding.advice}"
    )

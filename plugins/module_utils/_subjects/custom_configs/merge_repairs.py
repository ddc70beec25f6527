"""merge_kubelet_configs: one KubeletConfig, and no two clashing ContainerRuntimeConfigs, per pool."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._base.text import listing
from ..._diagnosis.findings import Severity
from ..._mco.custom_configs import KIND_OF_SUBJECT
from ..._mco.generators.ownership import owners_for
from ..._mco.pools import Pool
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..preflight.source_changes import proven
from .consolidation import consolidate, linked_pools
from .owner_rules import CONFLICT_RULES, CUSTOM_CONFIG_FAILED
from .side_effects import names_of

ROLE = "merge_kubelet_configs"


def plan_merges(given: PlanInput) -> Iterator[Repair]:
    """One repair for each set of pools that shared owners tie together."""
    snapshot = given.snapshot
    for subject, rule in CONFLICT_RULES.items():
        conflicts = {finding.key: finding for finding in given.diagnosis.of(rule) if finding.severity != Severity.INFO}
        groups = {names_of(linked_pools(snapshot, subject, [snapshot.pools[name]])) for name in conflicts}
        for group in sorted(groups):
            pools = [snapshot.pools[name] for name in group]
            owners = sorted({owner.name for pool in pools for owner in owners_for(snapshot, pool, subject)})
            target = f"pool {group[0]}" if len(group) == 1 else f"each of the pools {listing(group)}"
            cured = [conflicts[name].id for name in group if name in conflicts]
            cured += [
                item.id
                for item in given.diagnosis.of(CUSTOM_CONFIG_FAILED)
                if not set(cured).isdisjoint(item.caused_by)
            ]
            blank = Repair(
                ROLE,
                f"{subject}/{'+'.join(group)}",
                Stage.CONFIG,
                f"merge {listing(owners)} into one {KIND_OF_SUBJECT[subject].name} for {target}",
                findings=tuple(cured),
            )
            repair = proven(given, consolidate(snapshot, given.options, blank, subject, pools))
            yield replace(repair, holds=(*repair.holds, *_left_out(given, subject, pools)))


def _left_out(given: PlanInput, subject: str, pools: list[Pool]) -> list[Hold]:
    """The hold for a merge that reaches an excluded conflict.

    Splitting a shared owner merges its other pools too, which the operator may have excluded.
    """
    wanted = {finding.key for finding in given.diagnosis.of(CONFLICT_RULES[subject])}
    contested = [pool.name for pool in pools if len(owners_for(given.snapshot, pool, subject)) > 1]
    excluded = [name for name in contested if name not in wanted]
    if not excluded:
        return []
    reason = f"a shared owner ties it to the conflict on {listing(excluded)}, which this run leaves out"
    chosen = given.options.pools
    return [Hold(reason, "mco_pools", ([*chosen, *excluded],)) if chosen else Hold(reason)]

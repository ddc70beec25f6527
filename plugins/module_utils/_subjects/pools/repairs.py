"""unpause_pools: lifts someone else's pause, through the gate."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..._base.text import listing
from ..._diagnosis.findings import Severity
from ..._diagnosis.node_findings import grouped, names_that
from ..._kube import kinds
from ..._kube.objects import Json, Ref
from ..._mco.claims import pause_claim
from ..._mco.daemon.disruption import disruption
from ..._mco.daemon.node_states import installing
from ..._mco.pools import Pool
from ..._mco.render.attribution import contributions
from ..._mco.render.forecast import nodes_to_update
from ..._mco.snapshot import Snapshot
from ..._planning.budget import rollout_cost
from ..._planning.gate import caught_up, rollout_hold
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..._planning.steps import Patch, Permission, Step, with_value
from .rules import POOL_PAUSED

ROLE, VARIABLE = "unpause_pools", "mco_unpause"
PAUSED = ["spec", "paused"]


@dataclass(frozen=True)
class Unpause(Step):
    op = "unpause_pool"
    atomic = True
    ref: Ref

    def describe(self) -> str:
        return f"unpause {self.ref}"

    def permissions(self) -> list[Permission]:
        return [Permission(verb, kinds.POOL) for verb in ("get", "patch")]

    def touches(self) -> list[Ref]:
        return [self.ref]

    def diff(self) -> tuple[Any, Any] | None:
        return {"paused": True}, {"paused": False}

    def apply(self, snapshot: Snapshot) -> Snapshot:
        pool = snapshot.pools.get(self.ref.name)
        return snapshot.changed([with_value(pool.raw, PAUSED, False)]) if pool else snapshot

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        pool = snapshot.pools.get(self.ref.name)
        return [Patch.of(pool, PAUSED, True)] if pool and not pool.paused else []


def plan_unpauses(given: PlanInput) -> Iterator[Repair]:
    """A pause that holds nothing back is left alone, unless it is named."""
    for finding in given.diagnosis.of(POOL_PAUSED):
        pool = given.snapshot.pools[finding.key]
        if not pool.paused_by_run and (finding.severity != Severity.INFO or pool.name in given.options.unpause):
            yield replace(unpausing(given, pool), findings=(finding.id,))


def unpausing(given: PlanInput, pool: Pool) -> Repair:
    """The repair with its cost and its holds, as the cluster is now."""
    step = Unpause(pool.ref)
    opened = step.apply(given.snapshot)
    result = caught_up(opened)
    final = result.pools[pool.name]
    cost = rollout_cost(result, (node.name for node in nodes_to_update(result, final)))
    holds = [*_claim_holds(given, pool), *filter(None, [rollout_hold(opened, given.judge, opened.pools[pool.name])])]
    if installing(pool) or pool.is_true("RenderDegraded"):
        holds.append(Hold(f"its cause comes first: pool {pool.name} has no settled target"))
    return Repair(
        ROLE,
        pool.name,
        Stage.NODE,
        f"Unpause pool {pool.name}",
        steps=(step,),
        pools=(pool.name,),
        reboots=cost.reboots,
        stay_up=cost.stay_up,
        holds=tuple(holds),
        notes=tuple(_what_nodes_get(result, final)),
    )


def _claim_holds(given: PlanInput, pool: Pool) -> Iterator[Hold]:
    claim = pause_claim(given.snapshot, pool)
    if claim and claim.live:
        yield Hold(f"pool {pool.name} is paused {claim}: {claim.why}. {claim.end.removesuffix('.')}")
    elif pool.name not in given.options.unpause:
        reason = f"{claim.holder if claim else 'someone else'} paused pool {pool.name}: name it if they agree"
        yield Hold(reason, VARIABLE, ([pool.name],), warning=f"this lifts someone's pause of pool {pool.name}")


def _what_nodes_get(snapshot: Snapshot, pool: Pool) -> Iterator[str]:
    for config, nodes in grouped((node.disk_config, node) for node in nodes_to_update(snapshot, pool)):
        old, new = snapshot.body_of(config), snapshot.body_of(pool.target)
        found, untraced = contributions(snapshot, pool, old, new) if old and new else ([], [])
        what = listing([*found, *untraced]) or pool.target
        yield (
            f"{names_that(nodes, 'gets', 'get')} {what}; the action is: "
            f"{disruption(snapshot, config, pool.target).action}"
        )

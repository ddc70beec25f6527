"""What must hold before a config repair pauses a pool. No variable lifts these holds."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.text import listing
from .._kube.objects import dig_list, dig_map, dig_text
from .._mco.machine_configs import ROLE_LABEL
from .._mco.pools import Pool
from .._mco.releases import Behaviour
from .._mco.render.explanation import unexplained_changes
from .._mco.snapshot import Snapshot
from .repair import Hold, HoldCode, Repair, Stage


def precondition_holds(snapshot: Snapshot, repair: Repair) -> Iterator[Hold]:
    """A pool that an unfinished run has paused is past these checks, and must not be kept paused by them."""
    if repair.stage != Stage.CONFIG or repair.resumes or not repair.steps:
        return
    for pool in snapshot.pools.values():
        if pool.name not in repair.pools or pool.paused_by_run:
            continue
        if not pool.paused and _refuses_updates(snapshot, pool):
            reason = (
                f"pool {pool.name} cannot be paused: the API server denies every update of a custom pool whose "
                f"machineConfigSelector leaves out the role worker. Add worker to it, and run preflight on that first"
            )
            yield Hold(reason, code=HoldCode.CANNOT_PAUSE, pool=pool.name)
        elif changes := unexplained_changes(snapshot, pool):
            reason = (
                f"what it would do to pool {pool.name} cannot be predicted: for no known reason, {pool.target} differs "
                f"from the merge of its sources in {listing(changes)}. See docs/repairs.md"
            )
            yield Hold(reason, code=HoldCode.UNEXPLAINED_RENDERING, pool=pool.name)


def _refuses_updates(snapshot: Snapshot, pool: Pool) -> bool:
    selector = dig_map(pool.spec, "machineConfigSelector")
    terms = [term for term in dig_list(selector, "matchExpressions") if dig_text(term, "key") == ROLE_LABEL]
    admitted = dig_text(selector, "matchLabels", ROLE_LABEL) in ("master", "worker", "arbiter") or any(
        dig_text(term, "operator") == ("In" if "worker" in dig_list(term, "values") else "NotIn") for term in terms
    )
    return pool.custom and not admitted and snapshot.has(Behaviour.POOL_SELECTOR_ENFORCED)

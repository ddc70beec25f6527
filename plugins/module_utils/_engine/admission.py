"""Refuses a cluster, a scope or a plan other than the one that the operator named."""

from __future__ import annotations

import contextlib
import re

from .._base.errors import Refusal
from .._base.options import NotGiven, Options
from .._base.text import listing
from .._kube.api import ApiError
from .._mco.snapshot import Snapshot
from .._planning.plan import Plan
from .._planning.unfinished import finishing_unread
from .._sources.runs import RunState
from .journal import Journal
from .journal_store import JournalStore

_DIGEST = re.compile(r"plan-[0-9a-f]{16}")


def require_cluster(options: Options, snapshot: Snapshot) -> None:
    if options.cluster_id and options.cluster_id != snapshot.cluster_id:
        found = snapshot.cluster_id or "unknown"
        raise Refusal(f"mco_cluster_id is {options.cluster_id}, but this cluster's id is {found}; nothing was written")


def require_scope(options: Options, snapshot: Snapshot) -> None:
    """Refuses a scope that names nothing in this cluster.

    One known name is enough, so that a fleet can share a list.
    """
    for noun, given, known in (("pool", options.pools, snapshot.pools), ("node", options.nodes, snapshot.nodes)):
        if given and set(given).isdisjoint(known):
            raise Refusal(f"mco_{noun}s names no {noun} of this cluster: {listing(given)}; it has {listing(known)}")


def approved_repairs(
    options: Options, snapshot: Snapshot, plan: Plan, unfinished: Journal | None, store: JournalStore
) -> list[str] | None:
    """The fingerprints of the repairs that may run, or None where no approval is asked for."""
    approved = options.approved_plan
    if not approved or not (plan.repairs or unfinished) or not options.allow_repairs:
        return None
    if isinstance(approved, NotGiven):
        raise Refusal(f"approval was {approved}, whose digest is {plan.digest}; nothing was written")
    fingerprints = [repair.fingerprint for repair in plan.repairs]
    if approved == plan.digest:
        return fingerprints
    if unfinished and unfinished.digest == approved:
        return unfinished.approved
    if unfinished and approved == Plan((finishing_unread(snapshot, unfinished.id),)).digest:
        # A health check that may not read journals plans only the finishing of that run.
        return []
    left = [] if unfinished else _left_over(approved, store)
    if not set(left).isdisjoint(fingerprints):
        return left
    raise Refusal(
        f"the plan has changed: mco_approved_plan is {approved}, but the digest is now {plan.digest}. "
        "Nothing was written; run health_check and approve its plan"
    )


def _left_over(digest: str, store: JournalStore) -> list[str]:
    """What the last run of this plan did not get to, for want of consent or of time."""
    # A user who may only read sees no runs.
    with contextlib.suppress(ApiError):
        for run_id in store.run_ids(RunState.CLOSED, digest)[-1:] if _DIGEST.fullmatch(digest) else ():
            journal = store.load(run_id)
            made = {repair.fingerprint for batch in journal.batches for repair in batch.repairs}
            return [fingerprint for fingerprint in journal.approved if fingerprint not in made]
    return []

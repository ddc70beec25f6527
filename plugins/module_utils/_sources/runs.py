"""Finds the runs of this collection that a cluster has on record, by the labels of their journals."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from .._base.enums import TextEnum
from .._kube.api import Api, ApiError
from .._kube.kinds import LEASE, MCO_NAMESPACE, SECRET
from .._kube.objects import Json, dig_text, parse_time
from .._mco.pools import PausedFor
from .._mco.snapshot import Snapshot

RUN_LABEL, STATE_LABEL, DIGEST_LABEL = "unstick.mco/run", "unstick.mco/state", "unstick.mco/digest"
LEASE_NAME, LEASE_SECONDS = "unstick-mco", 60
LEASE_PATH = LEASE.path(LEASE_NAME, MCO_NAMESPACE)


class RunState(TextEnum):
    """The state of a run, or of one of its batches."""

    OPEN = "open"
    CLOSED = "closed"


def run_ids(api: Api, state: str = "", digest: str = "") -> list[str]:
    """The ids of the recorded runs, oldest first. No Secret's contents are read."""
    terms = [f"{STATE_LABEL}={state}" if state else STATE_LABEL, *([f"{DIGEST_LABEL}={digest}"] if digest else [])]
    heads = api.items(SECRET, MCO_NAMESPACE, metadata_only=True, labelSelector=",".join(terms))
    return sorted(dig_text(head, "metadata", "labels", RUN_LABEL) for head in heads)


def with_open_runs(api: Api, snapshot: Snapshot) -> Snapshot:
    """The snapshot with its unfinished runs. Journals are Secrets, which a user who only diagnoses may not list."""
    try:
        return replace(snapshot, open_runs=tuple(run_ids(api, RunState.OPEN)))
    except ApiError as error:
        if error.status != 403:
            raise
    why = "this user may not list the journals, so only a run that left its mark on a pool is seen"
    return replace(snapshot, gaps={**snapshot.gaps, SECRET.name: why})


def with_lease(api: Api, snapshot: Snapshot) -> Snapshot:
    """The snapshot, knowing whether a rollout is at work. Where the Lease may not be read, it counts as killed."""
    if any(pool.paused_for is PausedFor.ROLLOUT for pool in snapshot.pools.values()):
        with contextlib.suppress(ApiError):
            lease = api.get(LEASE_PATH)
            return replace(snapshot, lease_is_live=bool(lease and not has_run_out(api, lease)))
    return snapshot


def has_run_out(api: Api, lease: Json) -> bool:
    renewed = parse_time(dig_text(lease, "spec", "renewTime"))
    return renewed is None or (api.now() - renewed).total_seconds() >= LEASE_SECONDS

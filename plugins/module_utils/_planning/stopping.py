"""What harm it would do to unpause a pool once a batch of config repairs has failed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._base.text import listing
from .._diagnosis.diagnose import Judge
from .._mco.custom_configs import KIND_OF_SUBJECT, CustomConfig
from .._mco.generators.generation import feeds
from .._mco.generators.ownership import is_pending, pools_of
from .._mco.generators.registries import generator_error, registries_lag
from .._mco.pools import Pool
from .._mco.render.forecast import nodes_to_update
from .._mco.render.rendering import render_lag
from .._mco.snapshot import Snapshot
from .gate import caught_up, unpause_hold
from .plan import after_repairs
from .repair import Repair

_TWICE = "its nodes could get a half-way config, and reboot twice"


class Progress(NamedTuple):
    """How far the batch came."""

    # Whether it has changed anything that the controller reads.
    changed_inputs: bool
    # Its repairs, with the steps that are left.
    left: Sequence[Repair]


def harm_of_unpausing(snapshot: Snapshot, judge: Judge, pool: Pool, earlier_target: str, progress: Progress) -> str:
    """Empty where the nodes would stay as they are, or get the whole result in one update."""
    if hold := unpause_hold(snapshot, judge, pool, earlier_target):
        return hold.reason
    if progress.changed_inputs and any(step.paces_nodes for left in progress.left for step in left.steps):
        return "all its nodes would get the change, with no canary"
    lag, backlog = render_lag(snapshot, pool), _backlog(snapshot, pool)
    if pool.target != earlier_target and nodes_to_update(snapshot, pool) and (lag or backlog):
        return f"{_TWICE}: its target has moved, but {[*lag, *backlog][0]}"
    if not progress.changed_inputs:
        return ""
    due = [*backlog, *([] if pool.is_true("RenderDegraded") else lag[:1])]
    if len(due) > 1:
        return f"{_TWICE}: {listing(due, 3)}"
    if deleting := [owner.ref for owner in _owners_feeding(snapshot, pool) if owner.deleting]:
        return f"{_TWICE}: the controller has yet to delete the configs of {listing(deleting)}"
    now = caught_up(snapshot)
    if now.pools[pool.name].target not in (earlier_target, after_repairs(now, progress.left).pools[pool.name].target):
        return f"{_TWICE}: only a part of the change is written"
    return ""


def _backlog(snapshot: Snapshot, pool: Pool) -> list[str]:
    """What the controller has yet to act on. It may render the pool after each."""
    owners = [owner for owner in _owners_feeding(snapshot, pool) if owner.deleting or is_pending(snapshot, owner)]
    waiting = [f"the controller has not yet handled {owner.ref}" for owner in owners]
    return [*waiting, *([] if generator_error(snapshot) else registries_lag(snapshot)[:1])]


def _owners_feeding(snapshot: Snapshot, pool: Pool) -> list[CustomConfig]:
    owners = [owner for kind in KIND_OF_SUBJECT.values() for owner in snapshot.custom_configs(kind)]
    return [owner for owner in owners if any(feeds(selected, pool) for selected in pools_of(snapshot, owner))]

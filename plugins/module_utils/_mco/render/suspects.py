"""The one answer to "which object broke this?", for a node that fails in an update and a pool that cannot render."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._kube import kinds
from ..._kube.objects import Ref
from ..machine_configs import MachineConfig
from ..nodes import Node
from ..pools import Pool
from ..snapshot import Snapshot, remembered
from .attribution import Contribution, contributions, is_upgrade
from .clues import Clue, Risk, clue, growth, is_about_size, risk
from .config_diff import EXTENSION, KERNEL_TYPE, OS_IMAGE, diff_configs
from .provenance import RELEASE, origin_of
from .rendering import merge_sources, missing_inputs, sources_of

# A pool has few of these, so less of a clue will do.
_ENOUGH = {KERNEL_TYPE: Clue.SORT, EXTENSION: Clue.MENTION}


class Suspects(NamedTuple):
    # The likeliest first.
    ranked: tuple[Contribution, ...] = ()
    # The error points at these, and at no other.
    pointed_at: bool = False
    upgrade: bool = False
    os_changes: bool = False

    @property
    def by_users(self) -> list[Contribution]:
        """Those that a person can take back."""
        return [item for item in self.ranked if item.ref != RELEASE]

    @property
    def culprits(self) -> list[Contribution]:
        return self.by_users if self.pointed_at else []


def suspects_on(snapshot: Snapshot, node: Node, error: str = "") -> Suspects:
    """The suspects in what a node was told to change."""
    pool = snapshot.pool_of(node)
    return _remembered(snapshot, pool, node.current, node.desired, error) if pool else Suspects()


def _remembered(snapshot: Snapshot, pool: Pool, old: str, new: str, error: str) -> Suspects:
    """A rollout that fails does so on many nodes alike."""
    key = (Suspects, pool.name, old, new, error)
    if key not in snapshot.answers:
        before, after = snapshot.body_of(old), snapshot.body_of(new)
        if before and after:
            changed = suspects_between(snapshot, pool, before, after, error)
            # An update writes all files again, and redoes the kernel and the extensions, so an old source can fail too.
            standing = () if changed.culprits else _named_sources(snapshot, pool, error, Clue.SUBJECT)
            snapshot.answers[key] = changed._replace(ranked=standing, pointed_at=True) if standing else changed
        else:
            snapshot.answers[key] = _by_records(snapshot, pool, error) if old != new == pool.target else Suspects()
    found: Suspects = snapshot.answers[key]
    return found


def suspects_of_render(snapshot: Snapshot, pool: Pool, error: str) -> Suspects:
    """The suspects in what a pool has yet to render."""
    sources, target = sources_of(snapshot, pool), snapshot.body_of(pool.target)
    named = [source for source in sources if f'"{source.name}"' in error]
    if named:
        return Suspects(tuple(Contribution(origin_of(snapshot, source.ref), ()) for source in named), pointed_at=True)
    whole = target and not missing_inputs(snapshot, pool)
    found = (
        suspects_between(snapshot, pool, target, merge_sources(snapshot, sources, pool), error)
        if target and whole
        else Suspects()
    )
    if found.pointed_at:
        return found
    # A source that the controller cannot parse may bring no change that we can see.
    added = [source for source in sources if source.name not in pool.target_sources]
    edited = [source for source in sources if source.generation > 1 and not source.controller_hash]
    seen = {item.origin.chain[-1] for item in found.ranked}
    unseen = [source for source in added or ([] if seen else edited) if source.ref not in seen]
    return found._replace(ranked=(*(Contribution(origin_of(snapshot, item.ref), ()) for item in unseen), *found.ranked))


def suspects_between(snapshot: Snapshot, pool: Pool, old: MachineConfig, new: MachineConfig, error: str) -> Suspects:
    found, untraced = contributions(snapshot, pool, old, new)
    changes = [*untraced, *(change for item in found for change in item.changes)]
    facts = Suspects(upgrade=is_upgrade(old, new), os_changes=any(change.kind == OS_IMAGE for change in changes))
    if found and is_about_size(error):
        largest = max(found, key=lambda item: sum(map(growth, item.changes)))
        return facts._replace(ranked=(largest,), pointed_at=True)
    best = max((clue(snapshot, change, error) for change in changes), default=Clue.NONE) if error else Clue.NONE
    if best > Clue.NONE:
        hits = [
            (item, tuple(change for change in item.changes if clue(snapshot, change, error) == best)) for item in found
        ]
        return facts._replace(
            ranked=_riskiest_first(item._replace(changes=own) for item, own in hits if own), pointed_at=True
        )
    return facts._replace(ranked=_riskiest_first(found))


def _riskiest_first(found: Iterable[Contribution]) -> tuple[Contribution, ...]:
    ordered = (item._replace(changes=tuple(sorted(item.changes, key=risk, reverse=True))) for item in found)
    return tuple(sorted(ordered, key=lambda item: (item.withdrawn, -risk_of(item), item.ref)))


def risk_of(item: Contribution) -> Risk:
    return max(map(risk, item.changes), default=Risk.SOME)


def _by_records(snapshot: Snapshot, pool: Pool, error: str) -> Suspects:
    """Without the rendered configs, the suspects are the sources that the error names, or else those that are new."""
    if named := _named_sources(snapshot, pool, error, Clue.CAUSE):
        return Suspects(named, pointed_at=True)
    added = sorted(set(pool.target_sources) - set(pool.current_sources)) if pool.current_sources else []
    return Suspects(
        tuple(Contribution(origin_of(snapshot, Ref(kinds.MACHINE_CONFIG.name, name)), ()) for name in added)
    )


def _named_sources(snapshot: Snapshot, pool: Pool, error: str, least: Clue) -> tuple[Contribution, ...]:
    """Users' own sources of which the error names a part, whether or not that has changed."""
    named = (
        item._replace(
            changes=tuple(
                change for change in item.changes if clue(snapshot, change, error) >= _ENOUGH.get(change.kind, least)
            )
        )
        for item in (standing_changes(snapshot, pool) if error else ())
    )
    return tuple(item for item in named if item.changes)


@remembered
def standing_changes(snapshot: Snapshot, pool: Pool) -> tuple[Contribution, ...]:
    """All that users' own sources give the pool. A new OS can break what has worked for years."""
    nothing = MachineConfig({"spec": {"config": {}}})
    own = [source for source in sources_of(snapshot, pool) if not source.controller_hash and source.has_body]
    parts = ((source, diff_configs(nothing, source).changes) for source in own)
    return _riskiest_first(Contribution(origin_of(snapshot, source.ref), found) for source, found in parts if found)

"""Guards the settings of an orphan that the controller has deleted. Their last copy is what the nodes run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from ..._base.options import Options
from ..._mco.custom_configs import KIND_OF_SUBJECT
from ..._mco.generators.deleted_orphans import all_orphans, deleted_orphans
from ..._mco.generators.effective_settings import consumers
from ..._mco.generators.ownership import Orphan, owners_for
from ..._mco.snapshot import Snapshot
from ..._planning.kit import Guard
from ..._planning.repair import Hold, Repair

ORPHANS_DELETED = "this deletes orphaned configs, and their nodes lose those settings"


def review_orphans(start: Snapshot, end: Snapshot, options: Options) -> Guard | None:
    """A guard for the deleted orphans to which the plan gives no owner, unless the operator gave them up."""
    found = (orphan for subject in KIND_OF_SUBJECT for orphan in deleted_orphans(start, subject))
    unsaved = [orphan for orphan in found if not _is_saved(end, orphan)] if options.orphans == "adopt" else []
    return partial(_orphan_holds, start, unsaved) if unsaved else None


def _orphan_holds(start: Snapshot, unsaved: Sequence[Orphan], repair: Repair, result: Snapshot) -> Iterator[Hold]:
    """The holds for a repair that would lose a deleted orphan's settings.

    Such an orphan is past saving once a node updates, a pool without nodes gets a new target, or the finalizer
    that marks it is removed.
    """
    for orphan in unsaved:
        name = orphan.config.name
        nodes = {node.name for pool in consumers(start, orphan.pool) for node in start.nodes_of(pool)}
        marked = any(item.config.name == name for item in all_orphans(result, orphan.subject))
        emptied = not start.nodes_of(orphan.pool) and result.pools[orphan.pool.name].target != orphan.pool.target
        if not _is_saved(result, orphan) and (emptied or not marked or not nodes.isdisjoint(repair.reboots)):
            reason = f"it would cost pool {orphan.pool.name} the settings of {name}: fix_generated_configs first"
            yield Hold(reason, "mco_orphans", ("delete",), warning=ORPHANS_DELETED)


def _is_saved(snapshot: Snapshot, orphan: Orphan) -> bool:
    return bool(owners_for(snapshot, snapshot.pools[orphan.pool.name], orphan.subject))

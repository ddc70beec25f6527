"""Finds what an undo would displace although it was written after the run.

A restored object can take the name of a later one's MachineConfig, or outrank it: only one config supplies each file.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

from ..._base.text import listing
from ..._kube.objects import KubeObject, Ref, dig_list, dig_map, parse_time
from ..._mco.custom_configs import CustomConfig
from ..._mco.generators.effective_settings import consumers, source_of
from ..._mco.generators.generators import GENERATORS
from ..._mco.generators.ownership import all_owners, config_name, owners_for, pools_of
from ..._mco.generators.settings import Settings, spelled, stated
from ..._mco.pools import Pool
from ..._mco.render.rendering import writer_of
from ..._mco.snapshot import Snapshot, view
from ..._planning.run_record import RecordedStep, net_patches
from ..._planning.steps import Create, Delete, Patch, is_same
from .steps import RecordConfig

_OUR_MANAGER = "unstick.mco"


def displacements(snapshot: Snapshot, result: Snapshot, recorded: Sequence[RecordedStep]) -> Iterator[str]:
    """In words, what `result` takes from objects that the run did not write, unless they are known to be older."""
    # What the run had yet to delete stood beside the others before it, and goes back to its old rank.
    doomed = {step.ref for done in recorded for step in done.repair.steps if isinstance(step, Delete)}
    ours, moment = _rewritten(recorded) | doomed, _not_after_the_run(snapshot, recorded)
    winners = {done.step.winner for done in recorded if isinstance(done.step, RecordConfig)}

    def is_later(item: KubeObject) -> bool:
        written = max(filter(None, [item.created, *_spec_writes(item, ours=False)]), default=None)
        return item.ref not in ours and not (written and moment and written < moment)

    for owner in filter(is_later, all_owners(snapshot)):
        for pool in consumers(snapshot, *pools_of(snapshot, owner)):
            today = _in_force(snapshot, pool, owner)
            if lost := today.keys() - _in_force(result, pool, owner).keys():
                yield f"pool {pool.name} would lose {spelled(today, lost)} of {owner.ref}"
        for pool in pools_of(snapshot, owner) if owner.name not in winners else ():
            if _writers(result, pool, owner) - _writers(snapshot, pool, owner):
                yield f"{owner.ref} would have to share {config_name(snapshot, owner, pool)}"
    for config in filter(is_later, snapshot.source_configs):
        for pool in snapshot.pools.values() if not config.controller_hash and not config.generated else ():
            supplied = [path for path in config.files if writer_of(snapshot, pool, path) is config]
            if paths := [path for path in supplied if writer_of(result, pool, path) is not config]:
                yield f"pool {pool.name} would lose {listing(paths)} of {config.ref}"


def _rewritten(recorded: Sequence[RecordedStep]) -> set[Ref]:
    """The objects whose spec the run changed. Later changes to those are found by comparing them with the journal."""
    return {
        step.ref
        for step in (done.step for done in net_patches(recorded))
        if isinstance(step, (Create, Delete))
        or (isinstance(step, Patch) and step.path[0] == "spec" and not is_same(step.before, step.after))
    }


def _not_after_the_run(snapshot: Snapshot, recorded: Sequence[RecordedStep]) -> datetime | None:
    """The latest moment by the API server's clock at which the run had not yet ended."""
    deleted = [view(done.notes["object"]) for done in recorded if "object" in done.notes]
    kept = [item for item in all_owners(snapshot) if item.ref in _rewritten(recorded)]
    moments = [*(item.created for item in deleted), *(at for item in kept for at in _spec_writes(item, ours=True))]
    return max(filter(None, moments), default=None)


def _spec_writes(item: KubeObject, ours: bool) -> list[datetime | None]:
    entries = [entry for entry in dig_list(item.metadata, "managedFields") if "f:spec" in dig_map(entry, "fieldsV1")]
    return [parse_time(entry.get("time")) for entry in entries if (entry.get("manager") == _OUR_MANAGER) == ours]


def _in_force(snapshot: Snapshot, pool: Pool, owner: CustomConfig) -> Settings:
    generator = GENERATORS[owner.subject]
    return {
        key: value
        for key, value in stated(owner.settings).items()
        if (source := source_of(snapshot, pool, owner.subject, key))
        and generator.contains(generator.read(source), key, value)
    }


def _writers(snapshot: Snapshot, pool: Pool, owner: CustomConfig) -> set[Ref]:
    """All that write the config which this owner writes for the pool."""
    name = config_name(snapshot, owner, pool)
    return {item.ref for item in owners_for(snapshot, pool, owner.subject) if config_name(snapshot, item, pool) == name}

"""Orphans that a new controller has already deleted, while their settings live on on the nodes."""

from __future__ import annotations

from ..._kube.kinds import MACHINE_CONFIG
from ..machine_configs import MachineConfig, parse_generated_name
from ..pools import Pool
from ..releases import Behaviour
from ..render.controller_build import is_outdated
from ..render.rendering import writer_of
from ..snapshot import Snapshot
from .generators import GENERATORS
from .ownership import Orphan, all_owners, orphans, owners_for


def all_orphans(snapshot: Snapshot, subject: str) -> list[Orphan]:
    """The orphans that still exist, and the deleted ones whose settings can still be saved."""
    return [*orphans(snapshot, subject), *deleted_orphans(snapshot, subject)]


def deleted_orphans(snapshot: Snapshot, subject: str) -> list[Orphan]:
    can_tell = snapshot.has(Behaviour.OUTDATED_GENERATED_CONFIGS_DELETED) and MACHINE_CONFIG in snapshot.complete
    gone = (_deleted_orphan(snapshot, pool, subject) for pool in snapshot.pools.values() if can_tell)
    return list(filter(None, gone))


def _deleted_orphan(snapshot: Snapshot, pool: Pool, subject: str) -> Orphan | None:
    running = snapshot.body_of(pool.current)
    if (
        not running
        or not is_outdated(snapshot, running)
        or any(node.desired != pool.current for node in snapshot.nodes_of(pool))
    ):
        return None
    listed = {source: name for source in pool.current_sources if (name := parse_generated_name(source))}
    names = [source for source, name in listed.items() if name.subject == subject]
    # With several, it cannot be told whose file the nodes have.
    if len(names) != 1 or listed[names[0]].pool != pool.name:
        return None
    # A finalizer that outlived it shows that no one deleted it on purpose, by deleting its owner.
    holder = next((owner for owner in all_owners(snapshot, subject) if names[0] in owner.finalizers), None)
    if holder is None or names[0] in snapshot.machine_configs or owners_for(snapshot, pool, subject):
        return None
    generator, files = GENERATORS[subject], []
    for path in generator.write(snapshot, pool.name, generator.read(running)):
        writer = writer_of(snapshot, pool, path)
        if path in running.files and (writer is None or writer.text_of(path) != running.text_of(path)):
            files.append(running.files[path].entry)
    metadata = {"name": names[0], "annotations": running.annotations, "ownerReferences": [holder.ref.as_json()]}
    spec = {"config": {"storage": {"files": files}}}
    return Orphan(
        MachineConfig({"kind": MACHINE_CONFIG.name, "metadata": metadata, "spec": spec}), pool, subject, holder, True
    )

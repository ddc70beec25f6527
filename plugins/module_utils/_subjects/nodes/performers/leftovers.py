"""Clears away what a former config left on a node, as the daemon would have done."""

from __future__ import annotations

from ...._base.text import listing
from ...._engine.journal import StepEntry
from ...._engine.run import Held
from ...._hosts import edits
from ...._hosts.probe import fetch_configs, inspect
from ...._hosts.shell import HostError
from ...._kube.objects import Json
from ...._mco.daemon.drift import Inspection
from ...._mco.nodes import Node
from ...._mco.snapshot import Snapshot
from ..latent_drift import is_ignored
from .backups import backup_of
from .context import NodeContext, annotated


def clearing(context: NodeContext, found: Inspection) -> dict[str, Json]:
    """What to put at each path, in order. The daemon's records go last, as they are the proof."""
    leftovers = [item for item in found.leftovers if not is_ignored(context.run.options, item.path)]
    originals = backup_of(context, found.state, [item.original for item in leftovers if item.original])
    nothing = edits.as_content(None)
    return {
        **{link: nothing for item in leftovers for link in item.links},
        **{item.path: originals.get(item.original, nothing) for item in leftovers},
        **{record: nothing for item in leftovers for record in item.records},
    }


def sweep(context: NodeContext, entry: StepEntry, snapshot: Snapshot, node: Node, abandoned: str) -> None:
    """Removes what that config left. The step that calls it needs no host access, so a lack of it is only told."""
    run = context.run
    formers = list(fetch_configs(run.api, snapshot, [abandoned]).values())
    # That the node was told to apply the config is the proof for its units.
    told = Node(annotated(node, {"desiredConfig": abandoned}))
    try:
        host = context.host_in(snapshot)
        found = inspect(host, snapshot, told, snapshot.body_of(node.current), formers=formers)
        # Where the daemon's record names another config, its next update does the deleting.
        contents = clearing(context, found) if found.state.record and found.state.record.name == node.current else {}
        backup = backup_of(context, found.state, list(contents))
    except (HostError, Held) as error:
        run.show(f"files of {abandoned} may be left on {node.name}, and restore_node_files removes them: {error}")
        return
    if not contents:
        return
    entry.notes = {**entry.notes, "backup": {**backup, **entry.notes.get("backup", {})}}
    run.save()
    host.run_once(edits.in_boot(found.state.boot_id) + edits.write_files(contents))
    paths = [item.path for item in found.leftovers if item.path in contents]
    run.wrote(context.ref, f"remove {listing(paths)} from {context.ref}, left over from {abandoned}", node.uid)

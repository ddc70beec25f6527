"""Restarts a wedged rpm-ostreed, and writes a damaged record anew."""

from __future__ import annotations

from typing import Callable

from ...._base.text import listing
from ...._engine.journal import StepEntry
from ...._engine.run import Performers, Run
from ...._hosts import edits
from ...._mco.daemon import drift
from ...._mco.daemon.drift import Inspection
from ...._mco.daemon.host_state import CURRENT_CONFIG
from ...._mco.nodes import Node
from ...._mco.snapshot import Snapshot
from ..cures import RestartOstree, RewriteRecord, has_damaged_record, is_wedged
from .backups import backup_of
from .context import NodeContext, before_any_write, held


def _restart_ostree(step: RestartOstree, entry: StepEntry, run: Run) -> None:
    context = NodeContext(run, step.ref, entry)
    if is_wedged(context.snapshot, context.node):
        with before_any_write():
            # The daemon says the same while it retries, and a second restart would cut that short.
            done = edits.has_restarted_ostree(context.host, run.journal.id)
        if not done:
            context.admit(step)
            run.begin(entry)
            context.host.run_once(edits.restart_ostree(run.journal.id))
            run.wrote(step.ref, f"restart rpm-ostreed on {step.ref}", context.node.uid)
    _await_daemon(context, is_wedged)


def _rewrite_record(step: RewriteRecord, entry: StepEntry, run: Run) -> None:
    context = NodeContext(run, step.ref, entry)
    if has_damaged_record(context.snapshot, context.node):
        found = _matching(context)
        if found.state.record is None:
            context.admit(step)
            record = {CURRENT_CONFIG: edits.as_record(found.config.raw)}
            run.begin(entry, backup=backup_of(context, found.state, list(record)))
            context.host.run_once(edits.in_boot(found.state.boot_id) + edits.write_files(record))
            run.wrote(step.ref, f"write {found.config.name} to {CURRENT_CONFIG} on {step.ref}", context.node.uid)
    _await_daemon(context, has_damaged_record)


def _matching(context: NodeContext) -> Inspection:
    """The daemon deletes and keeps files by its record, so that must name the config which the disk really has."""
    node, problems = context.node, []
    for config in filter(None, map(context.snapshot.body_of, dict.fromkeys((node.current, node.desired)))):
        found = context.inspect(config)
        odd = [item for item in found.drift if item.validated and item.kind != drift.RECORD]
        if not odd:
            return found
        problems.append(f"{config.name}: {odd[0]}")
    raise held(f"the disk of {node.name} matches no config that it was given ({listing(problems)}): replace the node")


def _await_daemon(context: NodeContext, complains: Callable[[Snapshot, Node], bool]) -> None:
    """Until the node is done, or has another complaint, which is then the next repair's."""

    def reached(snapshot: Snapshot, node: Node) -> bool:
        return node.at_rest or (node.degraded and node.ready and not complains(snapshot, node))

    context.wait(f"the daemon of {context.node.name} to go on", reached, context.run.options.timeout)


PERFORMERS: Performers = {RestartOstree: _restart_ostree, RewriteRecord: _rewrite_record}

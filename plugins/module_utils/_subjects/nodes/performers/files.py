"""Restores drifted files, and puts them back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...._base.errors import Refusal
from ...._base.text import digest_of, listing
from ...._engine.journal import StepEntry
from ...._engine.run import Held, Performers, Run
from ...._hosts import edits
from ...._hosts.host import daemon_pod
from ...._hosts.probe import read_host
from ...._hosts.shell import HostError, line
from ...._kube.objects import Json
from ...._mco.daemon import drift
from ...._mco.daemon.drift import Inspection
from ...._mco.daemon.half_written import failed_write
from ...._mco.daemon.host_paths import original_copy
from ...._mco.daemon.host_state import FORCE_FILE
from ...._mco.daemon.messages import MessageKind, classify, logs_running_update, quote
from ...._mco.daemon.mid_update import mid_update
from ...._mco.nodes import Node
from ...._mco.snapshot import DAEMON, Snapshot
from ...._planning.repair import Cost, Stage, changed_since
from ..guards import KERNEL_ARGUMENTS_BY_HAND, is_bad
from ..latent_drift import is_ignored
from ..steps import PutBackFiles, RestoreFiles, rests_on
from .backups import backup_of
from .context import NodeContext, Stopwatch, before_any_write, held, phase_of
from .leftovers import clearing

_RESTORABLE = (*drift.ON_DISK, drift.ENABLEMENT)
_BEYOND_FILES = {
    drift.OS_IMAGE: "it has booted another OS image, which repair_node_os puts right",
    drift.KERNEL_ARGUMENT: KERNEL_ARGUMENTS_BY_HAND,
    drift.RECORD: "the daemon's record on its disk is damaged or names another config: see node_drift_info",
}


def contents_for(wanted: Mapping[str, drift.Wanted], paths: Sequence[str], keep_empty: bool = False) -> dict[str, Json]:
    unreadable = [path for path in paths if path in wanted and wanted[path].data is None]
    if unreadable:
        raise held(f"the rendered config's copy of {listing(unreadable)} cannot be decoded")
    return {path: edits.as_content(wanted.get(path), keep_empty) for path in paths}


def _restore(step: RestoreFiles, entry: StepEntry, run: Run) -> None:
    context = NodeContext(run, step.ref, entry)
    # A resumed step whose node has gone on to an update must not write the old config over it.
    if entry.written and _has_moved_on(context, entry):
        # An update that keeps failing is the next repair's.
        if not (context.node.degraded and mid_update(context.node)):
            _await_daemon(context, entry, None)
        return
    context.admit(step)
    found = context.inspect(formers=context.formers)
    destination = context.pool.target if step.retarget else context.node.desired
    _require_no_update(context, found, destination)
    _admit_disk(context, found, destination)
    contents = _contents(context, found)
    _spare_ignored(context, contents)
    # First, as the daemon goes on once the last difference that it minds is gone.
    cleared = clearing(context, found)
    left = [item.path for item in found.leftovers if item.path in cleared]
    switches = [item for item in found.drift if item.kind == drift.ENABLEMENT]
    backup = backup_of(context, found.state, [*cleared, *contents])
    script = edits.write_files({**cleared, **contents}) + "".join(
        line("systemctl", "enable" if item.expected == "enabled" else "disable", "--", item.name) for item in switches
    )
    restored = [*contents, *(item.name for item in switches), *([FORCE_FILE] if found.state.has(FORCE_FILE) else [])]
    if restored or left:
        notes = {"run": run.journal.id, "config": found.config.name, "boot_id": found.state.boot_id}
        run.begin(entry, backup=backup, restored=restored, **notes)
    if step.retarget:
        context.annotate(entry, {"desiredConfig": destination})
    if restored or left:
        context.host.run_once(edits.in_boot(found.state.boot_id) + edits.unforce() + script)
        if left:
            run.wrote(step.ref, f"remove the leftover {listing(left)} from {step.ref}", context.node.uid)
        if restored:
            run.wrote(step.ref, f"restore {listing(restored)} on {step.ref} from {found.config.name}", context.node.uid)
        if destination == found.config.name:
            run.show("services that have read the drifted files keep what they read until they are restarted")
    if restored or context.node.degraded:
        _await_daemon(context, entry, found)


def _has_moved_on(context: NodeContext, entry: StepEntry) -> bool:
    node = context.node
    heading_on = node.desired != entry.notes.get("config")
    under_way = node.boot_id != entry.notes.get("boot_id") or node.updating or bool(mid_update(node))
    return under_way or (heading_on and _was_written(context, entry))


def _was_written(context: NodeContext, entry: StepEntry) -> bool:
    """Whether the files are no longer the drifted ones that were backed up."""
    backup = entry.notes.get("backup", {})
    with before_any_write():
        return edits.back_up(context.host, backup) != backup


def _require_no_update(context: NodeContext, found: Inspection, destination: str) -> None:
    """Holds the step where the differences are the daemon's own writes, though its reason does not show that.

    A reason stands until the update that followed it has ended.
    """
    node, snapshot = context.node, context.snapshot
    desired, pod = snapshot.body_of(node.desired), daemon_pod(snapshot, node)
    if not desired or desired.name == found.config.name or not drift.written_for(snapshot, desired, found):
        return
    log = context.run.api.log_tail(pod.ref.path, DAEMON) if pod else []
    if logs_running_update(log) or (found.state.ostree and found.state.ostree.busy):
        raise held(f"the daemon of {node.name} is writing {desired.name}, whatever its reason says: let that end")
    failure = failed_write(replace(snapshot, logs={node.name: log}), node)
    if failure and destination == desired.name:
        raise held(
            f"its cause comes first: {node.name} has half of {desired.name}, which fails at {quote(failure.subject)}. "
            "Correct or delete the MachineConfig that has it"
        )


def _admit_disk(context: NodeContext, found: Inspection, destination: str) -> None:
    """The guards that need the host: the disk may hold another config than the annotations say."""
    name, config = context.node.name, found.config.name
    for item in found.drift:
        # The daemon does not mind a stale record while its journal names the config.
        if item.validated and item.kind in _BEYOND_FILES and not (item.kind == drift.RECORD and found.state.pending):
            raise held(f"restoring files cannot cure {name}: {_BEYOND_FILES[item.kind]}")
    if is_bad(context.given._replace(snapshot=context.snapshot.changed([found.config.raw])), config):
        raise held(f"the disk of {name} holds {config}, which would break it again: force_validate_node moves it on")
    if config != destination:
        context.run.spend(Cost(Stage.NODE, reboots=(name,), nodes=(name,)), context.snapshot)
        context.admit_drain(destination)


def _spare_ignored(context: NodeContext, paths: Iterable[str]) -> None:
    kept = [path for path in paths if is_ignored(context.run.options, path)]
    if kept:
        raise held(f"it would overwrite {listing(kept)} on {context.node.name}, whose drift is ignored", "mco_ignore")


def _contents(context: NodeContext, found: Inspection) -> dict[str, Json]:
    wanted = drift.wanted_paths(context.snapshot, found.config)
    contents = contents_for(
        wanted, list(dict.fromkeys(item.name for item in found.drift if item.kind in drift.ON_DISK))
    )
    said = classify(context.node.reason if context.node.degraded else "")
    if said.kind == MessageKind.FILE_GONE and said.subject in wanted and wanted[said.subject].optional:
        # Early builds of 4.6 want an empty drop-in to exist.
        contents.update(contents_for(wanted, [said.subject], keep_empty=True))
    return contents


def _await_daemon(context: NodeContext, entry: StepEntry, found: Inspection | None) -> None:
    """Waits for the daemon's verdict on the restored files.

    Until the daemon is content and the files have stayed, or it has a complaint that is the next repair's.
    """
    options, name = context.run.options, context.node.name
    restored, first = entry.notes.get("restored", []), classify(context.node.reason)
    watch, last_look = Stopwatch(), Stopwatch()

    def reached(snapshot: Snapshot, node: Node) -> bool:
        nonlocal last_look
        said = classify(node.reason)
        # Between two renames the daemon may name the second file, and keep saying so until its next retry.
        of_ours = said.subject in restored and (said.kind != MessageKind.FILE_GONE or said == first)
        if node.degraded and said != first and not of_ours:
            return True
        staying = found is not None and node.desired == found.config.name
        finished = node.at_rest and (not staying or watch.past(options.recheck_after))
        overdue = staying and not node.at_rest and watch.past(options.settle_timeout)
        if found and (finished or overdue or last_look.past(max(1, options.recheck_after))):
            try:
                _require_stayed(context, snapshot, node, found)
            except HostError:
                # A node that goes on to an update may reboot at any moment, and may have set out only just now.
                if staying and not _has_set_out(context.node_in(context.run.watcher.read()), found):
                    raise
                finished = finished and not staying
                overdue = False
            last_look = Stopwatch()
        if overdue:
            raise context.stopped(f"the files on {name} are restored, but {phase_of(node)}")
        return finished

    context.wait(f"the daemon to accept {name}", reached, options.timeout + options.recheck_after)


def _has_set_out(node: Node, found: Inspection) -> bool:
    return node.desired != found.config.name or _has_gone_down(node, found)


def _has_gone_down(node: Node, found: Inspection) -> bool:
    return not node.ready or node.boot_id != found.state.boot_id


def _require_stayed(context: NodeContext, snapshot: Snapshot, node: Node, found: Inspection) -> None:
    """Refuses where a restored file has drifted again.

    During an update a file is that of the old config or of the new one. Anything else is drift.
    """
    if _has_gone_down(node, found):
        return
    configs = [found.config, snapshot.body_of(node.desired) or found.config]
    state = read_host(context.host_in(snapshot), snapshot, configs)
    old, new = (
        {item.name for item in drift.compare(snapshot, config, state) if item.kind in _RESTORABLE} for config in configs
    )
    if old & new and context.node_in(context.run.watcher.read()).desired == node.desired:
        raise Refusal(
            f"{listing(sorted(old & new))} on {node.name} drifted again: something else owns it, such as a DaemonSet, "
            "a unit or a configuration tool. Stop that, or put its version into a MachineConfig"
        )


def _put_back(step: PutBackFiles, entry: StepEntry, run: Run) -> None:
    if not run.options.undo_unsafe:
        raise held("it brings the drift back, and the node may degrade", "mco_undo_unsafe")
    context, notes = NodeContext(run, step.ref, entry), _notes_of(run, step)
    config = context.snapshot.body_of(notes["config"])
    if config is None or not rests_on(context.snapshot, context.node, config.name):
        run.show(f"{step.ref} has moved on from {notes['config']}, so its drifted files are not put back")
        return
    with before_any_write():
        state = read_host(context.host, context.snapshot, [config], notes["backup"])
    wanted = drift.wanted_paths(context.snapshot, config)
    due = {path: copy for path, copy in notes["backup"].items() if not edits.is_there(copy, state.paths[path])}

    def is_as_left(path: str) -> bool:
        if path in wanted:
            return not drift.path_drift(path, wanted[path], state.paths[path])
        # A leftover was removed, or gave way to the OS's version.
        return edits.is_there(notes["backup"].get(original_copy(path), edits.as_content(None)), state.paths[path])

    edited = [path for path in due if not is_as_left(path)]
    if edited:
        raise Held(changed_since(f"{listing(edited)} on {step.ref} has been changed since"))
    if due:
        run.begin(entry)
        context.host.run_once(edits.in_boot(state.boot_id) + edits.write_files(due))
        run.wrote(step.ref, step.describe(), context.node.uid)


def _notes_of(run: Run, step: PutBackFiles) -> Json:
    records = (record for batch in run.store.load(step.run_id).batches for record in batch.records)
    noted = (entry.notes for record in records for entry in record.entries if step.ref in entry.step.touches())
    return next(notes for notes in noted if digest_of(notes.get("backup")) == step.backup)


PERFORMERS: Performers = {RestoreFiles: _restore, PutBackFiles: _put_back}

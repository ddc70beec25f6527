"""Sets off an update with the force file, sees it through one reboot, and never leaves the file behind."""

from __future__ import annotations

from ...._base.errors import Refusal, UnstickError, WaitTimeout
from ...._base.text import listing
from ...._engine.journal import StepEntry
from ...._engine.lease import LeaseLost
from ...._engine.run import Held, Performers, Run
from ...._hosts import edits
from ...._hosts.host import Host, daemon_pod
from ...._hosts.probe import inspect, read_host
from ...._hosts.shell import CommandFailed, HostError
from ...._mco.daemon import messages
from ...._mco.daemon.host_state import FORCE_FILE
from ...._mco.daemon.messages import MessageKind, classify
from ...._mco.nodes import Node
from ...._mco.snapshot import Snapshot
from ..force_steps import ForceUpdate, RemoveForceFile
from ..guards import pause_holds, target_holds
from .backups import backup_of
from .context import NodeContext, Stopwatch, phase_of, restart_daemon
from .leftovers import clearing
from .preparation import prepare

# The daemon repeats these until it takes the force file, and its state goes on saying so during the update.
_VALIDATION = (*messages.DRIFT, MessageKind.OS_MISMATCH)


def _force(step: ForceUpdate, entry: StepEntry, run: Run) -> None:
    context, resumed = NodeContext(run, step.ref, entry), entry.written
    try:
        if not resumed or not _was_set_off(context, step, entry):
            context = NodeContext(run, step.ref, entry) if resumed else context
            if not _set_off(context, step, entry):
                return
        _await_update(context, entry)
    except LeaseLost:
        raise
    except (UnstickError, KeyboardInterrupt) as error:
        if entry.written:
            _take_back(context, entry, error, last_try=resumed or isinstance(error, WaitTimeout))
        raise
    _verify(context, entry)


def _set_off(context: NodeContext, step: ForceUpdate, entry: StepEntry) -> bool:
    """Writes the force file, once every guard is passed. False where the node turns out to need nothing."""
    run, node = context.run, context.node
    context.admit(step)
    found = context.inspect(also=[context.target], formers=context.formers)
    preparation = prepare(step, context, found)
    if preparation is None:
        return False
    pod = context.require_daemon() if node.ready else None
    contents = {**clearing(context, found), **preparation.contents}
    backup = backup_of(context, found.state, list(contents))
    notes = {"boot_id": found.state.boot_id, "target": context.pool.target, "pod": pod.uid if pod else ""}
    run.begin(entry, backup=backup, degraded=node.degraded, **notes)
    # The target first: a daemon that finds the file applies whatever it is told to at that moment.
    context.annotate(entry, {"desiredConfig": context.pool.target})
    script = edits.write_files(contents) + edits.force(run.journal.id, preparation.then)
    # A script that fails half-way has changed the host too.
    run.writes += 1
    try:
        context.host.run_once(edits.in_boot(found.state.boot_id) + script)
    except CommandFailed as error:
        raise context.stopped(f"{error}. Its desiredConfig is now {context.pool.target}") from None
    written = f"write {listing(preparation.contents)} and " if preparation.contents else ""
    if cleared := [item.path for item in found.leftovers if item.path in contents]:
        written = f"remove the leftover {listing(cleared)}; {written}"
    run.wrote(step.ref, f"{written}create {FORCE_FILE} on {step.ref}", node.uid)
    if pod and step.restart_daemon:
        restart_daemon(run, pod)
    return True


def _was_set_off(context: NodeContext, step: ForceUpdate, entry: StepEntry) -> bool:
    """How far a run that was cut short came. A second force file would be a second reboot."""
    run, boot_id = context.run, entry.notes["boot_id"]
    forced = waiting = False

    def known(snapshot: Snapshot, node: Node) -> bool:
        nonlocal forced, waiting
        try:
            host = context.host_in(snapshot)
            state = read_host(host, snapshot) if node.boot_id == boot_id else None
            same_boot = state is not None and state.boot_id == boot_id
            forced = not same_boot or edits.was_forced(host, run.journal.id)
        except HostError:
            return False
        waiting = same_boot and state is not None and state.has(FORCE_FILE)
        return True

    context.wait(f"host access to {context.node.name}", known, run.options.timeout)
    if forced and waiting:
        holds = [*pause_holds(context.pool), *target_holds(context.given, context.pool)]
        if holds:
            raise Held(*holds)
        pod = daemon_pod(context.snapshot, context.node)
        if step.restart_daemon and pod and pod.uid == entry.notes["pod"]:
            context.admit(step)
            restart_daemon(run, pod)
    return forced


def _await_update(context: NodeContext, entry: StepEntry) -> None:
    options, name, boot_id = context.run.options, context.node.name, entry.notes["boot_id"]
    started, seen_up = Stopwatch(), context.node.ready or context.node.boot_id != boot_id
    back: Stopwatch | None = None
    first_reason = context.node.reason

    def reached(snapshot: Snapshot, node: Node) -> bool:
        nonlocal seen_up, back
        rebooted = node.boot_id != boot_id
        seen_up = seen_up or node.ready or rebooted
        if not seen_up and started.past(options.settle_timeout):
            raise context.stopped(f"CRI-O and the kubelet were started, but {phase_of(node)}")
        if not node.degraded or not node.ready:
            # Someone may have mended a Degraded node before its daemon saw the file.
            return node.at_rest and (rebooted or entry.notes["degraded"])
        back = back or (Stopwatch() if rebooted else None)
        fresh = node.reason != first_reason and classify(node.reason).kind not in _VALIDATION
        if fresh or (back and back.past(options.settle_timeout)):
            when = " after the reboot" if rebooted else ""
            raise context.stopped(f"the forced update failed{when}: {phase_of(node)}")
        return False

    context.wait(f"{name} to reboot into {entry.notes['target']}", reached, options.timeout)


def _take_back(context: NodeContext, entry: StepEntry, cause: BaseException, last_try: bool) -> None:
    """Removes the force file after a failure.

    If the file may still be there, the step is left to the next run. But a dead node must not block every run.
    """
    try:
        snapshot = context.run.watcher.read()
    except UnstickError:
        snapshot = context.snapshot
    node = snapshot.nodes.get(context.node.name)
    if node is None or node.boot_id != entry.notes["boot_id"]:
        return
    try:
        context.host_in(snapshot).run_repeatable(edits.unforce())
    except HostError as error:
        doubt = f"{cause}. {FORCE_FILE} may be left on {node.name}, unless it has shut down: {error}"
        raise (Refusal(doubt) if last_try else HostError(doubt)) from None


def _remove_force_file(step: RemoveForceFile, entry: StepEntry, run: Run) -> None:
    snapshot = run.watcher.read()
    node = snapshot.nodes.get(step.ref.name)
    if node is None or node.boot_id != step.boot_id:
        return
    host = Host(run.api, snapshot, node, run.options)
    try:
        if read_host(host, snapshot).has(FORCE_FILE):
            run.begin(entry)
            host.run_once(edits.unforce())
            run.wrote(step.ref, f"remove {FORCE_FILE} on {step.ref}", node.uid)
    except HostError as error:
        raise Refusal(f"{FORCE_FILE} may be left on {node.name}: {error}. Remove it by hand") from None


def _verify(context: NodeContext, entry: StepEntry) -> None:
    problems: list[str] = []

    def compared(snapshot: Snapshot, node: Node) -> bool:
        try:
            host = context.host_in(snapshot)
            if node.boot_id == entry.notes["boot_id"]:
                host.run_repeatable(edits.unforce())
            # A node that the controller has already sent on cannot be compared with anything.
            found = inspect(host, snapshot, node).drift if node.done else []
        except HostError:
            return False
        problems.extend(str(item) for item in found if item.validated)
        return True

    context.wait(f"host access to verify {context.node.name}", compared, context.run.options.settle_timeout)
    if problems:
        raise context.stopped(f"{context.node.name} says Done, but its disk differs: {listing(problems, 3)}")


PERFORMERS: Performers = {ForceUpdate: _force, RemoveForceFile: _remove_force_file}

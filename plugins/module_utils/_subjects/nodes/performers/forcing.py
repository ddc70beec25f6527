"""Sets off an update with the force file, sees it through one reboot, and never leaves the file behind."""

from __future__ import annotations

from ...._base.errors import Refusal, UnstickError, WaitTimeout
from ...._base.text import listing
from ...._engine.journal import Entry
from ...._engine.lease import LeaseLost
from ...._engine.run import Held, Run, perform
from ...._hosts import edits
from ...._hosts.host import Host, daemon_pod
from ...._hosts.probe import inspect, read_host
from ...._hosts.shell import CommandFailed, HostError
from ...._mco.daemon import messages
from ...._mco.daemon.host_state import FORCE_FILE
from ...._mco.daemon.messages import classify
from ...._mco.nodes import Node
from ...._mco.snapshot import Snapshot
from ..force_steps import ForceUpdate, RemoveForceFile
from ..guards import pause_holds, target_holds
from .context import Stopwatch, Visit, at_rest, phase_of, restart_daemon
from .files import backup_of
from .preparation import prepare

# The daemon repeats these until it takes the force file, and its state goes on saying so during the update.
_VALIDATION = (*messages.DRIFT, messages.OS_MISMATCH)


@perform.register(ForceUpdate)
def _force(step: ForceUpdate, entry: Entry, run: Run) -> None:
    visit, resumed = Visit(run, step.ref, entry), entry.written
    try:
        if not resumed or not _was_set_off(visit, step, entry):
            visit = Visit(run, step.ref, entry) if resumed else visit
            if not _set_off(visit, step, entry):
                return
        _await_update(visit, entry)
    except LeaseLost:
        raise
    except (UnstickError, KeyboardInterrupt) as error:
        if entry.written:
            _take_back(visit, entry, error, last_try=resumed or isinstance(error, WaitTimeout))
        raise
    _verify(visit, entry)


def _set_off(visit: Visit, step: ForceUpdate, entry: Entry) -> bool:
    """False where the node turns out to need nothing."""
    run, node = visit.run, visit.node
    visit.admit(step)
    found = visit.inspect(also=[visit.target])
    preparation = prepare(step, visit, found)
    if preparation is None:
        return False
    pod = visit.require_daemon() if node.ready else None
    backup = backup_of(visit, found.state, list(preparation.contents))
    notes = {"boot_id": found.state.boot_id, "target": visit.pool.target, "pod": pod.uid if pod else ""}
    run.begin(entry, backup=backup, degraded=node.degraded, **notes)
    # The target first: a daemon that finds the file applies whatever it is told to at that moment.
    visit.annotate(entry, {"desiredConfig": visit.pool.target})
    script = edits.write_files(preparation.contents) + edits.force(run.journal.id, preparation.then)
    # A script that fails half-way has changed the host too.
    run.writes += 1
    try:
        visit.host.write(edits.in_boot(found.state.boot_id) + script)
    except CommandFailed as error:
        raise visit.stopped(f"{error}. Its desiredConfig is now {visit.pool.target}") from None
    written = f"write {listing(preparation.contents)} and " if preparation.contents else ""
    run.wrote(step.ref, f"{written}create {FORCE_FILE} on {step.ref}", node.uid)
    if pod and step.restart_daemon:
        restart_daemon(run, pod)
    return True


def _was_set_off(visit: Visit, step: ForceUpdate, entry: Entry) -> bool:
    """How far a run that was cut short came. A second force file would be a second reboot."""
    run, boot_id = visit.run, entry.notes["boot_id"]
    forced = waiting = False

    def known(snapshot: Snapshot, node: Node) -> bool:
        nonlocal forced, waiting
        try:
            host = visit.host_in(snapshot)
            state = read_host(host, snapshot) if node.boot_id == boot_id else None
            same_boot = state is not None and state.boot_id == boot_id
            forced = not same_boot or edits.was_forced(host, run.journal.id)
        except HostError:
            return False
        waiting = same_boot and state is not None and state.has(FORCE_FILE)
        return True

    visit.wait(f"host access to {visit.node.name}", known, run.options.timeout)
    if forced and waiting:
        holds = [*pause_holds(visit.pool), *target_holds(visit.situation, visit.pool)]
        if holds:
            raise Held(*holds)
        pod = daemon_pod(visit.snapshot, visit.node)
        if step.restart_daemon and pod and pod.uid == entry.notes["pod"]:
            visit.admit(step)
            restart_daemon(run, pod)
    return forced


def _await_update(visit: Visit, entry: Entry) -> None:
    options, name, boot_id = visit.run.options, visit.node.name, entry.notes["boot_id"]
    started, seen_up = Stopwatch(), visit.node.ready or visit.node.boot_id != boot_id
    back: Stopwatch | None = None
    first_reason = visit.node.reason

    def reached(snapshot: Snapshot, node: Node) -> bool:
        nonlocal seen_up, back
        rebooted = node.boot_id != boot_id
        seen_up = seen_up or node.ready or rebooted
        if not seen_up and started.past(options.settle_timeout):
            raise visit.stopped(f"CRI-O and the kubelet were started, but {phase_of(node)}")
        if not node.degraded or not node.ready:
            # Someone may have mended a Degraded node before its daemon saw the file.
            return at_rest(node) and (rebooted or entry.notes["degraded"])
        back = back or (Stopwatch() if rebooted else None)
        fresh = node.reason != first_reason and classify(node.reason).kind not in _VALIDATION
        if fresh or (back and back.past(options.settle_timeout)):
            raise visit.stopped(f"the forced update failed{' after the reboot' * rebooted}: {phase_of(node)}")
        return False

    visit.wait(f"{name} to reboot into {entry.notes['target']}", reached, options.timeout)


def _take_back(visit: Visit, entry: Entry, cause: BaseException, last_try: bool) -> None:
    """If the file may still be there, the step is left to the next run. But a dead node must not block every run."""
    try:
        snapshot = visit.run.watcher.read()
    except UnstickError:
        snapshot = visit.snapshot
    node = snapshot.nodes.get(visit.node.name)
    if node is None or node.boot_id != entry.notes["boot_id"]:
        return
    try:
        visit.host_in(snapshot).read(edits.unforce())
    except HostError as error:
        doubt = f"{cause}. {FORCE_FILE} may be left on {node.name}, unless it has shut down: {error}"
        raise (Refusal(doubt) if last_try else HostError(doubt)) from None


@perform.register(RemoveForceFile)
def _remove_force_file(step: RemoveForceFile, entry: Entry, run: Run) -> None:
    snapshot = run.watcher.read()
    node = snapshot.nodes.get(step.ref.name)
    if node is None or node.boot_id != step.boot_id:
        return
    host = Host(run.api, snapshot, node, run.options)
    try:
        if read_host(host, snapshot).has(FORCE_FILE):
            run.begin(entry)
            host.write(edits.unforce())
            run.wrote(step.ref, f"remove {FORCE_FILE} on {step.ref}", node.uid)
    except HostError as error:
        raise Refusal(f"{FORCE_FILE} may be left on {node.name}: {error}. Remove it by hand") from None


def _verify(visit: Visit, entry: Entry) -> None:
    problems: list[str] = []

    def compared(snapshot: Snapshot, node: Node) -> bool:
        try:
            host = visit.host_in(snapshot)
            if node.boot_id == entry.notes["boot_id"]:
                host.read(edits.unforce())
            # A node that the controller has already sent on cannot be compared with anything.
            found = inspect(host, snapshot, node).drift if node.done else []
        except HostError:
            return False
        problems.extend(map(str, visit.fatal_to_daemon(found)))
        return True

    visit.wait(f"host access to verify {visit.node.name}", compared, visit.run.options.settle_timeout)
    if problems:
        raise visit.stopped(f"{visit.node.name} says Done, but its disk differs: {listing(problems, 3)}")

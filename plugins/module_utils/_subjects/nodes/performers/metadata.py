"""Rewrites a node's annotations, and lifts its cordon."""

from __future__ import annotations

from ...._base.errors import Conflict, Refusal
from ...._base.text import listing
from ...._engine.journal import Entry
from ...._engine.run import Run, perform
from ...._engine.writes import compare_and_swap, replace_values
from ...._kube.objects import Json
from ...._mco.daemon import messages
from ...._mco.daemon.host_state import FORCE_FILE
from ...._mco.daemon.messages import classify
from ...._mco.machine_configs import MachineConfig
from ...._mco.nodes import Node
from ...._mco.snapshot import Snapshot
from ...._planning.steps import with_value
from ..steps import CURRENT, DESIRED, Reannotate, Uncordon
from .context import Stopwatch, Visit, at_rest, held, restart_daemon

_UNSCHEDULABLE = ["spec", "unschedulable"]


@perform.register(Reannotate)
def _reannotate(step: Reannotate, entry: Entry, run: Run) -> None:
    visit = Visit(run, step.ref, entry)
    values = step.annotations(visit.pool.target)
    if any(visit.node.mco_annotation(key) != value for key, value in values.items()):
        visit.admit(step)
        if step.rewrite == CURRENT and visit.node.current not in visit.snapshot.machine_configs:
            _require_record(visit)
        elif step.rewrite != DESIRED:
            _require_clean_disk(visit, visit.target)
        visit.annotate(entry, values)
    if visit.node.ready:
        _await_daemon(visit)


def _require_record(visit: Visit) -> None:
    """With currentConfig overwritten, the record on the disk is all that tells the daemon what to replace."""
    state = visit.inspect(visit.target).state
    if state.record is None:
        raise held(f"{visit.node.name} has no record of its config on the disk: replace the node")
    if state.has(FORCE_FILE):
        raise held(f"{visit.node.name} has a force file, which its daemon would act on: remove {FORCE_FILE} first")
    # Without a daemon to say Working, the controller would take the node for updated.
    visit.require_daemon()


def _require_clean_disk(visit: Visit, config: MachineConfig) -> None:
    found = visit.inspect(config)
    problems = [str(item) for item in found.drift]
    if found.state.ostree and found.state.ostree.staged:
        problems.append("an OS change awaits a reboot")
    if found.state.pending and found.state.pending.config != config.name:
        problems.append(f"an update to {found.state.pending.config} is unfinished")
    if problems:
        raise held(
            f"the disk of {visit.node.name} is not {config.name} ({listing(problems, 3)}), so it must not pass for "
            "done: restore_node_files or force_validate_node puts it right"
        )


def _await_daemon(visit: Visit) -> None:
    """Until the node is done, or has another complaint, which is then the next repair's."""
    options, watch, first = visit.run.options, Stopwatch(), classify(visit.node.reason if visit.node.degraded else "")
    # Up to 4.13 the journal can go on asking for a deleted config, whatever the annotations say.
    may_persist = first.kind == messages.MISSING_CONFIG and not visit.snapshot.since(4, 14)

    def reached(snapshot: Snapshot, node: Node) -> bool:
        if not node.degraded or not node.ready:
            return at_rest(node)
        unmoved = node.boot_id == visit.node.boot_id and watch.past(options.settle_timeout)
        return classify(node.reason) != first or not visit.node.degraded or (may_persist and unmoved)

    visit.wait(f"{visit.node.name} to reach {visit.pool.target}", reached, options.timeout)


@perform.register(Uncordon)
def _uncordon(step: Uncordon, entry: Entry, run: Run) -> None:
    visit = Visit(run, step.ref, entry)
    if entry.written and not visit.node.done:
        return
    asked = entry.written and step.restart_daemon and not visit.node.desired_drain.startswith("drain-")
    if visit.node.cordoned and not asked:
        visit.admit(step)
        if step.verify_disk:
            _require_clean_disk(visit, visit.snapshot.body_of(visit.node.current) or visit.target)
        if step.restart_daemon:
            pod = visit.require_daemon()
            run.begin(entry)
            restart_daemon(run, pod)
        else:
            _lift_cordon(visit, entry)
    if entry.written:
        _watch_cordon(visit)


def _lift_cordon(visit: Visit, entry: Entry) -> None:
    def attempt(current: Json | None) -> bool:
        node = Node(current or {})
        if not node.cordoned:
            return False
        if not at_rest(node) or (node.uid, node.current) != (visit.node.uid, visit.node.current):
            raise Conflict(f"{visit.ref} has moved on since it was read")
        visit.run.begin(entry)
        replace_values(visit.run, visit.ref, node.raw, with_value(node.raw, _UNSCHEDULABLE, None), _UNSCHEDULABLE)
        return True

    if compare_and_swap(visit.run, visit.ref, attempt):
        visit.run.wrote(visit.ref, f"uncordon {visit.ref}", visit.node.uid)


def _watch_cordon(visit: Visit) -> None:
    """The rollout that was waiting may pick this very node, and its cordon is then the MCO's own."""
    name, seconds = visit.node.name, visit.run.options.recheck_after

    def picked(node: Node) -> bool:
        return node.desired != visit.node.desired

    def stays(snapshot: Snapshot, node: Node) -> bool:
        if node.cordoned and not picked(node):
            raise Refusal(f"{name} was cordoned again: something else, such as a NodeMaintenance, wants it so")
        return picked(node) or watch.past(seconds)

    if visit.node.cordoned and visit.node.desired_drain.startswith("drain-"):
        timeout = visit.run.options.settle_timeout
        visit.wait(f"the uncordon of {name}", lambda snapshot, node: picked(node) or not node.cordoned, timeout)
    watch = Stopwatch()
    visit.wait(f"{name} to stay uncordoned", stays, seconds + visit.run.options.settle_timeout)

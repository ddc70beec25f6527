"""Rewrites a node's annotations, and lifts its cordon."""

from __future__ import annotations

from ...._base.errors import Conflict, Refusal
from ...._base.text import listing
from ...._engine.journal import StepEntry
from ...._engine.run import Performers, Run
from ...._engine.writes import compare_and_swap, replace_values
from ...._kube.objects import Json
from ...._mco.daemon.host_state import FORCE_FILE
from ...._mco.daemon.messages import MessageKind, classify
from ...._mco.daemon.mid_update import MidUpdate, mid_update
from ...._mco.machine_configs import MachineConfig
from ...._mco.nodes import Node
from ...._mco.releases import Behaviour
from ...._mco.snapshot import Snapshot
from ...._planning.steps import with_value
from ..steps import CURRENT, DESIRED, Reannotate, Uncordon, may_be_left
from .context import NodeContext, Stopwatch, held, restart_daemon
from .leftovers import sweep

_UNSCHEDULABLE = ["spec", "unschedulable"]


def _reannotate(step: Reannotate, entry: StepEntry, run: Run) -> None:
    context = NodeContext(run, step.ref, entry)
    values = step.annotations(context.pool.target)
    if any(context.node.mco_annotation(key) != value for key, value in values.items()):
        context.admit(step)
        if step.rewrite == CURRENT and context.node.current not in context.snapshot.machine_configs:
            _require_record(context)
        elif step.rewrite != DESIRED:
            _require_clean_disk(context, context.target)
        if step.rewrite == DESIRED and may_be_left(context.snapshot, context.node):
            _sweep_first(context, entry)
        context.annotate(entry, values)
    if not context.node.ready:
        return
    snapshot = _await_daemon(context)
    node = context.node_in(snapshot)
    # A retry may have written the files again before the daemon saw its new instruction.
    if "abandoned" in entry.notes and node.at_rest:
        sweep(context, entry, snapshot, node, entry.notes["abandoned"])


def _sweep_first(context: NodeContext, entry: StepEntry) -> None:
    """Removes the files of the abandoned config before any reboot can put them to use."""
    run, node = context.run, context.node
    run.begin(entry, abandoned=node.desired, run=run.journal.id, config=context.pool.target)
    # A failing OS update takes its files back by itself.
    if mid_update(node) != MidUpdate.RETRYING_OS:
        sweep(context, entry, context.snapshot, node, node.desired)


def _require_record(context: NodeContext) -> None:
    """Holds the step unless the node has its record on the disk, no force file and a running daemon.

    With currentConfig overwritten, the record on the disk is all that tells the daemon what to replace.
    """
    state = context.inspect(context.target).state
    if state.record is None:
        raise held(f"{context.node.name} has no record of its config on the disk: replace the node")
    if state.has(FORCE_FILE):
        raise held(f"{context.node.name} has a force file, which its daemon would act on: remove {FORCE_FILE} first")
    # Without a daemon to say Working, the controller would take the node for updated.
    context.require_daemon()


def _require_clean_disk(context: NodeContext, config: MachineConfig) -> None:
    found = context.inspect(config)
    problems = [str(item) for item in found.drift]
    if found.state.ostree and found.state.ostree.staged:
        problems.append("an OS change awaits a reboot")
    if found.state.pending and found.state.pending.config != config.name:
        problems.append(f"an update to {found.state.pending.config} is unfinished")
    if problems:
        raise held(
            f"the disk of {context.node.name} is not {config.name} ({listing(problems, 3)}), so it must not pass for "
            "done: restore_node_files or force_validate_node puts it right"
        )


def _await_daemon(context: NodeContext) -> Snapshot:
    """Waits until the node is done, or has another complaint, which is then the next repair's."""
    options, watch, first = (
        context.run.options,
        Stopwatch(),
        classify(context.node.reason if context.node.degraded else ""),
    )
    # The journal can go on asking for a deleted config, whatever the annotations say.
    may_persist = first.kind == MessageKind.MISSING_CONFIG and context.snapshot.has(Behaviour.PENDING_CONFIG_IN_JOURNAL)

    def reached(snapshot: Snapshot, node: Node) -> bool:
        if not node.degraded or not node.ready:
            return node.at_rest
        unmoved = node.boot_id == context.node.boot_id and watch.past(options.settle_timeout)
        return classify(node.reason) != first or not context.node.degraded or (may_persist and unmoved)

    return context.wait(f"{context.node.name} to reach {context.pool.target}", reached, options.timeout)


def _uncordon(step: Uncordon, entry: StepEntry, run: Run) -> None:
    context = NodeContext(run, step.ref, entry)
    if entry.written and not context.node.done:
        return
    asked = entry.written and step.restart_daemon and not context.node.desired_drain.startswith("drain-")
    if context.node.cordoned and not asked:
        context.admit(step)
        if step.verify_disk:
            _require_clean_disk(context, context.snapshot.body_of(context.node.current) or context.target)
        if step.restart_daemon:
            pod = context.require_daemon()
            run.begin(entry)
            restart_daemon(run, pod)
        else:
            _lift_cordon(context, entry)
    if entry.written:
        _watch_cordon(context)


def _lift_cordon(context: NodeContext, entry: StepEntry) -> None:
    def attempt(current: Json | None) -> bool:
        node = Node(current or {})
        if not node.cordoned:
            return False
        if not node.at_rest or (node.uid, node.current) != (context.node.uid, context.node.current):
            raise Conflict(f"{context.ref} has moved on since it was read")
        context.run.begin(entry)
        replace_values(context.run, context.ref, node.raw, with_value(node.raw, _UNSCHEDULABLE, None), _UNSCHEDULABLE)
        return True

    if compare_and_swap(context.run, context.ref, attempt):
        context.run.wrote(context.ref, f"uncordon {context.ref}", context.node.uid)


def _watch_cordon(context: NodeContext) -> None:
    """Refuses if the node is cordoned again, unless a waiting rollout picked it: that cordon is the MCO's own."""
    name, seconds = context.node.name, context.run.options.recheck_after

    def picked(node: Node) -> bool:
        return node.desired != context.node.desired

    def stays(snapshot: Snapshot, node: Node) -> bool:
        if node.cordoned and not picked(node):
            raise Refusal(f"{name} was cordoned again: something else, such as a NodeMaintenance, wants it so")
        return picked(node) or watch.past(seconds)

    if context.node.cordoned and context.node.desired_drain.startswith("drain-"):
        timeout = context.run.options.settle_timeout
        context.wait(f"the uncordon of {name}", lambda snapshot, node: picked(node) or not node.cordoned, timeout)
    watch = Stopwatch()
    context.wait(f"{name} to stay uncordoned", stays, seconds + context.run.options.settle_timeout)


PERFORMERS: Performers = {Reannotate: _reannotate, Uncordon: _uncordon}

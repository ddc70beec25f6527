"""Tells a node that is stuck from one that only needs time. The node and pool rules share these judgements."""

from __future__ import annotations

from datetime import datetime

from ..._base.options import Options
from ..._kube import kinds
from ..._kube.objects import dig, dig_list
from ..machine_configs import REGISTRIES
from ..nodes import UNRECONCILABLE, Node
from ..pools import Pool
from ..releases import Behaviour
from ..snapshot import Snapshot, remembered
from ..startup.fatal import fatal_faults
from . import messages
from .drain import cannot_be_drained, uncordon_requested
from .half_written import failed_write
from .messages import Message, MessageKind, classify
from .progress import changed_at, last_progress, making_progress, newest, older_than

_RETIRING_TAINT = "ToBeDeletedByClusterAutoscaler"
_LOG_LINES_READ = 200


def complaint(snapshot: Snapshot, node: Node) -> Message:
    """What stops a degraded node's daemon. Its log and its configs fill in only what the reason leaves out."""
    message = classify(node.reason)
    if node.state == UNRECONCILABLE and message.kind != MessageKind.UNRECONCILABLE:
        return Message(MessageKind.UNRECONCILABLE, detail=node.reason)
    if message.kind == MessageKind.VALIDATION:
        logged = map(classify, reversed(snapshot.logs.get(node.name, [])[-_LOG_LINES_READ:]))
        named = {*messages.DRIFT, MessageKind.OS_MISMATCH} - {MessageKind.VALIDATION}
        return next((line for line in logged if line.kind in named), message)
    if message.kind == MessageKind.OS_UPDATE and messages.hides_its_cause(node.reason):
        return classify(error_of(snapshot, node))
    return (message.kind in messages.DRIFT and failed_write(snapshot, node)) or message


def error_of(snapshot: Snapshot, node: Node) -> str:
    """The words that say most about a degraded node's failure: its reason, or the line of a log that has the cause."""
    if not messages.hides_its_cause(node.reason):
        return node.reason
    # Only a few daemons' logs are read, so a node without one is taken to fail as the others on that image do.
    logs = [snapshot.logs[node.name]] if snapshot.logs.get(node.name) else list(snapshot.logs.values())
    lines = filter(None, (messages.logged_os_failure(log[-_LOG_LINES_READ:]) for log in logs))
    return next((line for line in lines if classify(line).subject in (classify(node.reason).subject, "")), node.reason)


def pointing_error(snapshot: Snapshot, node: Node) -> str:
    """As error_of, but where the reason only reports the daemon's own half-written files, the write that failed."""
    write = failed_write(snapshot, node)
    return f'failed to write file "{write.subject}"' if write else error_of(snapshot, node)


def complaints(snapshot: Snapshot, *wanted: str) -> list[tuple[Node, Message]]:
    """The degraded nodes with a complaint of these kinds. A reason left on a Done node counts for nothing."""
    said = ((node, complaint(snapshot, node)) for node in snapshot.nodes.values() if node.degraded)
    return [(node, message) for node, message in said if message.kind in wanted]


def missing_configs(snapshot: Snapshot, node: Node) -> list[str]:
    """The rendered configs that the node needs and the cluster lacks."""
    message = classify(node.reason if node.degraded else "")
    reported = [message.subject] if message.kind in (MessageKind.MISSING_CONFIG, MessageKind.BOOTSTRAP) else []
    # Not collected is not deleted: without the list of configs only the daemon's word counts.
    annotated = [node.current, node.desired] if kinds.MACHINE_CONFIG in snapshot.complete else []
    return [name for name in dict.fromkeys([*reported, *annotated]) if name and name not in snapshot.machine_configs]


def is_fatal(snapshot: Snapshot, config: str) -> bool:
    """Whether a node that takes this config is known to lose CRI-O or the kubelet."""
    return bool(fatal_faults(snapshot, config))


def is_down_for_good(snapshot: Snapshot, node: Node) -> bool:
    """Whether a NotReady node needs no waiting for: its config is fatal, or was revoked and the dump has no clock."""
    if node.ready:
        return False
    pool = snapshot.pool_of(node)
    revoked = pool is not None and node.current == pool.target != node.desired and node.updating
    untimed = node.condition("Ready") is not None and last_progress(snapshot, node) is None
    return is_fatal(snapshot, node.disk_config) or (revoked and untimed)


def installing(pool: Pool | None) -> bool:
    """Whether it is a built-in pool that has never completed a config."""
    return pool is not None and not pool.custom and not pool.current


def awaits_first_render(snapshot: Snapshot, node: Node, options: Options) -> bool:
    """Whether the node only waits for the controller at install time.

    Daemons start first, and are Degraded meanwhile.
    """
    pool = snapshot.pool_of(node)
    if not pool or not installing(pool) or older_than(snapshot, node.created, options.stuck_after):
        return False
    kind = classify(node.reason).kind if node.degraded else MessageKind.MISSING_CONFIG
    if kind != MessageKind.MISSING_CONFIG:
        return kind == MessageKind.NO_CONTROLLER_CONFIG
    sources = pool.target_sources
    # The first render often comes before the generated configs, and is soon replaced.
    partial = bool(sources) and not any(name.endswith(REGISTRIES) for name in sources)
    return not pool.target or partial or set(missing_configs(snapshot, node)) <= {pool.target}


def unfit_conditions(node: Node) -> list[str]:
    """The conditions that make the controller count a node as unavailable."""
    network = node.condition("NetworkUnavailable")
    unfit_by_condition = {
        "Ready": not node.ready,
        "DiskPressure": node.is_true("DiskPressure"),
        "NetworkUnavailable": network is not None and network.status != "False",
    }
    return [name for name, unfit in unfit_by_condition.items() if unfit]


def in_trouble_since(snapshot: Snapshot, node: Node) -> datetime | None:
    pool = snapshot.pool_of(node)
    if node.degraded and node.ready and pool and pool.is_true("NodeDegraded"):
        return changed_at(pool, "NodeDegraded")
    if node.updating or node.degraded:
        return last_progress(snapshot, node)
    unfit_since = newest(changed_at(node, name) for name in unfit_conditions(node))
    return unfit_since or (last_progress(snapshot, node) if node.current else node.created)


def left_cordoned(snapshot: Snapshot, node: Node, options: Options) -> bool:
    if not (node.cordoned and node.done and node.ready):
        return False
    retiring = node.deleting or any(dig(taint, "key") == _RETIRING_TAINT for taint in dig_list(node.spec, "taints"))
    if retiring or uncordon_requested(node):
        return older_than(snapshot, last_progress(snapshot, node), options.stuck_after)
    return True


def is_stuck(snapshot: Snapshot, node: Node, options: Options) -> bool:
    """Whether the node is out of order and cannot be expected to come right by itself."""
    if node.degraded:
        return not awaits_first_render(snapshot, node, options)
    if is_down_for_good(snapshot, node) or cannot_be_drained(snapshot, node):
        return True
    if node.updating:
        return not making_progress(snapshot, node, options.stuck_after) or _lacks_a_config(snapshot, node, options)
    if left_cordoned(snapshot, node, options):
        return True
    unfit = not node.done or bool(unfit_conditions(node))
    return unfit and older_than(snapshot, in_trouble_since(snapshot, node), options.stuck_after)


def _lacks_a_config(snapshot: Snapshot, node: Node, options: Options) -> bool:
    pool = snapshot.pool_of(node)
    # The controller brings back a deleted target by itself.
    lost = [name for name in missing_configs(snapshot, node) if not pool or name != pool.target]
    return bool(lost) and not awaits_first_render(snapshot, node, options)


@remembered
def slot_holders(snapshot: Snapshot, pool: Pool, options: Options) -> list[Node]:
    """The stuck nodes that count against the pool's maxUnavailable."""
    nodes = [node for node in snapshot.nodes_of(pool) if _slots_taken(node, pool)]
    return [node for node in nodes if is_stuck(snapshot, node, options)]


@remembered
def has_no_slot(snapshot: Snapshot, pool: Pool, holders: list[Node]) -> bool:
    return sum(_slots_taken(node, pool) for node in holders) >= pool.max_unavailable(len(snapshot.nodes_of(pool)))


def _slots_taken(node: Node, pool: Pool) -> int:
    # The controller counts a node twice if it is both unavailable and failing on the target.
    return int(node.unavailable) + int(node.failing and node.desired == pool.target)


def is_passed_over(snapshot: Snapshot, node: Node) -> bool:
    """Whether the controller gives the node no new config as it is cordoned or unfit, whatever slots are free."""
    return snapshot.has(Behaviour.UNFIT_NODES_PASSED_OVER) and (node.cordoned or bool(unfit_conditions(node)))

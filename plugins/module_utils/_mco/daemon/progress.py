"""Whether updates are moving. Node annotations carry no times, so the clock is read from what does."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta

from ..._kube import kinds
from ..._kube.kinds import MACHINE_OS_BUILD, MCO_PREFIX
from ..._kube.objects import Condition, KubeObject, dig, dig_list, dig_map, dig_text, parse_time
from ..nodes import WORKING, Node
from ..pools import Pool
from ..snapshot import Snapshot, remembered

_CORDON_TAINT = "node.kubernetes.io/unschedulable"
_UPDATE_FIELDS = frozenset(
    f"f:{MCO_PREFIX}{key}" for key in ("state", "currentConfig", "desiredConfig", "desiredDrain", "lastAppliedDrain")
)
_CERTIFICATE_SYNC = f"f:{MCO_PREFIX}lastSyncedControllerConfigResourceVersion"
_SYNC_SECONDS = 30
# A MachineConfigNode's phases, in their order.
_STEPS = {
    "UpdatePrepared": "checking the update",
    "Cordoned": "being cordoned",
    "Drained": "being drained",
    "AppliedFiles": "writing files",
    "ImagePulledFromRegistry": "pulling the OS image",
    "AppliedOSImage": "applying the OS",
    "AppliedFilesAndOS": "applying the files and the OS",
    "UpdatePostActionComplete": "reloading services",
    "RebootedNode": "rebooting",
    "Resumed": "starting up",
    "Uncordoned": "waiting for its uncordon",
}


def newest(times: Iterable[datetime | None]) -> datetime | None:
    return max(filter(None, times), default=None)


def oldest(times: Iterable[datetime | None]) -> datetime | None:
    return min(filter(None, times), default=None)


def older_than(snapshot: Snapshot, moment: datetime | None, seconds: float) -> bool:
    """Whether that moment is at least so many seconds ago. False where it is unknown: no evidence, no alarm."""
    return moment is not None and (snapshot.now - moment).total_seconds() >= seconds


def changed_at(item: KubeObject, condition: str) -> datetime | None:
    found = item.condition(condition)
    return found.since if found else None


def cordoned_at(node: Node) -> datetime | None:
    taints = [taint for taint in dig_list(node.spec, "taints") if dig(taint, "key") == _CORDON_TAINT]
    return newest(parse_time(taint.get("timeAdded")) for taint in taints) if node.cordoned else None


def annotated_at(snapshot: Snapshot, node: Node) -> datetime | None:
    """When the daemon or a controller last wrote to the node for an update, by the API server's record."""
    times = []
    for entry in dig_list(node.metadata, "managedFields"):
        fields, moment = dig_map(entry, "fieldsV1", "f:metadata", "f:annotations"), parse_time(dig(entry, "time"))
        if _CERTIFICATE_SYNC in fields and _is_certificate_sync(snapshot, moment):
            # That has overwritten the time of the daemon's last step, which came no earlier than the rollout.
            pool = snapshot.pool_of(node)
            moment = changed_at(pool, "Updating") if pool else None
        if not _UPDATE_FIELDS.isdisjoint(fields):
            times.append(moment)
    return newest(times)


def _is_certificate_sync(snapshot: Snapshot, moment: datetime | None) -> bool:
    """Whether a write at that moment is the daemon's note of a changed ControllerConfig, which stuck ones make too."""
    config = snapshot.controller_config
    changed = changed_at(config, "TemplateControllerCompleted") if config else None
    return bool(moment and changed and abs((moment - changed).total_seconds()) <= _SYNC_SECONDS)


@remembered
def pool_activity(snapshot: Snapshot, pool: Pool) -> datetime | None:
    """The latest sign of a rollout in the pool: a new target, a change of condition, or a step on any node."""
    times = [_created(snapshot, pool.target), changed_at(pool, "Updating"), changed_at(pool, "Updated")]
    for node in snapshot.nodes_of(pool):
        if node.desired == pool.target:
            times += [annotated_at(snapshot, node), cordoned_at(node), changed_at(node, "Ready")]
    return newest([*times, _end_of_untimed_updates(snapshot, pool, newest(times[:3]))])


def _end_of_untimed_updates(snapshot: Snapshot, pool: Pool, start: datetime | None) -> datetime | None:
    """The estimated end of the updates that left no time in a dump, as they had no drain or reboot: a minute each."""
    finished = [node for node in snapshot.nodes_of(pool) if node.done and node.current == pool.target]
    recorded = any(annotated_at(snapshot, node) for node in finished)
    if not start or not finished or pool.current == pool.target or recorded:
        return None
    return min(snapshot.now, start + timedelta(minutes=len(finished)))


def idle_since(snapshot: Snapshot, pool: Pool) -> datetime | None:
    """Since when nothing at all has happened in the pool. None while a node updates, or where nothing tells."""
    nodes = snapshot.nodes_of(pool)
    # For a few seconds after a change, the pool's status shows that the controller has not seen it.
    unseen = not pool.observed or pool.status.get("unavailableMachineCount") or pool.status.get("degradedMachineCount")
    if unseen or not pool.is_true("Updating") or any(node.updating or node.unavailable for node in nodes):
        return None
    if any(build.is_true("Building") for build in snapshot.all(MACHINE_OS_BUILD)):
        return None
    # An unpause or an uncordon frees a rollout at once, and only the records of writes show when that was.
    written = newest(parse_time(dig(entry, "time")) for entry in dig_list(pool.metadata, "managedFields"))
    return (
        newest([written, pool_activity(snapshot, pool), *(changed_at(node, "Ready") for node in nodes)])
        if written
        else None
    )


def last_progress(snapshot: Snapshot, node: Node) -> datetime | None:
    """The latest moment at which the node's update can have moved, or None where nothing tells."""
    readiness = changed_at(node, "Ready")
    if readiness and not node.ready:
        # A node that is down takes no step, whatever others write to it.
        return readiness
    # A phase that is under way or failing gets a new time with every retry, so only finished ones count.
    steps = [phase.since for phase in _phases(snapshot, node) if phase.status == "True" or phase.type == "Updated"]
    own = newest([annotated_at(snapshot, node), cordoned_at(node), *steps])
    pool = snapshot.pool_of(node)
    if own is None:
        # The node may have waited days for its turn, so its old Ready time alone proves nothing.
        own = pool_activity(snapshot, pool) if pool else None
    return newest([own, readiness, _created(snapshot, node.desired)]) if own else None


def _phases(snapshot: Snapshot, node: Node) -> list[Condition]:
    """What the node's MachineConfigNode says of its present update."""
    report = snapshot.get(kinds.CONFIG_NODE, node.name)
    if not report or not report.condition_if("Updated", "False"):
        return []
    same_update = dig_text(report.spec, "configVersion", "desired") == node.desired
    return [phase for phase in report.conditions if same_update and phase.type in (*_STEPS, "Updated")]


def step_of(snapshot: Snapshot, node: Node) -> str:
    """What a node in an update is doing, in words that follow "it is"."""
    if not node.ready:
        return _STEPS["RebootedNode"]
    if node.desired_drain != node.applied_drain:
        return _STEPS["Drained" if node.desired_drain.startswith("drain-") else "Uncordoned"]
    phases = {phase.type: phase.status for phase in _phases(snapshot, node)}
    under_way = [words for name, words in _STEPS.items() if phases.get(name) == "Unknown"]
    return under_way[-1] if under_way else "applying the config" if node.state == WORKING else "yet to begin"


def making_progress(snapshot: Snapshot, node: Node, stuck_after: float) -> bool:
    """Whether the node is in an update that has reported no error and has not stood still for too long."""
    return node.updating and not older_than(snapshot, last_progress(snapshot, node), stuck_after)


def rollout_pending(snapshot: Snapshot, pool: Pool) -> list[Node]:
    """The nodes that have yet to reach the pool's target. One that has only just joined names no config."""
    nodes = snapshot.nodes_of(pool) if pool.target else []
    return [node for node in nodes if node.current and not node.current == node.desired == pool.target]


def _created(snapshot: Snapshot, config: str) -> datetime | None:
    found = snapshot.machine_configs.get(config)
    return found.created if found else None

"""Whether a daemon is in mid-update. It can be while it says Degraded, as it keeps that state through its retries.

In mid-update the disk may hold either config, nothing else may write to it, and the daemon drops a SIGTERM.
"""

from __future__ import annotations

from ..._base.enums import TextEnum
from ..nodes import Node
from ..releases import Behaviour
from ..snapshot import Snapshot
from .drift import wanted_paths
from .messages import MessageKind, classify, is_outside_update

# The terminationGracePeriodSeconds of the daemon's pod.
GRACE_MINUTES = 10


class MidUpdate(TextEnum):
    """How a daemon is in mid-update. Each value completes a sentence about its node."""

    # It has reported no error, however long that has lasted.
    WORKING = "is being updated"
    # Its attempts take minutes and follow one another at once, each with the new files on the disk.
    RETRYING_OS = "is retrying an OS update"
    # It waits for its drain, or fails within moments of writing.
    RETRYING = "is retrying an update"


_RETRIES = {
    MessageKind.PULL: MidUpdate.RETRYING_OS,
    MessageKind.OS_UPDATE: MidUpdate.RETRYING_OS,
    MessageKind.DRAIN: MidUpdate.RETRYING,
    MessageKind.WRITE_FAILED: MidUpdate.RETRYING,
    MessageKind.DISK_FAULT: MidUpdate.RETRYING,
    MessageKind.UNIT_FAILED: MidUpdate.RETRYING,
    MessageKind.RUNTIME_RELOAD: MidUpdate.RETRYING,
    MessageKind.SERVICE_FAILED: MidUpdate.RETRYING,
}


def mid_update(node: Node) -> MidUpdate | None:
    """None for a daemon that is idle, is down with its node, or fails before it starts an update."""
    if not node.ready:
        return None
    if not node.degraded:
        # The daemon of 4.6 can say Working again for a retry, and then keeps the reason of the last attempt.
        retrying = _RETRIES.get(classify(node.reason).kind) is MidUpdate.RETRYING_OS
        return None if not node.updating else MidUpdate.RETRYING_OS if retrying else MidUpdate.WORKING
    return None if is_outside_update(node.reason) else _RETRIES.get(classify(node.reason).kind)


def reason_after_kill(snapshot: Snapshot, node: Node) -> str:
    """What the next daemon reports if this one is killed in its OS update. Empty if it just tries again."""
    old, new = snapshot.body_of(node.current), snapshot.body_of(node.desired)
    if not old or not new:
        return ""
    if snapshot.has(Behaviour.RECORD_WRITTEN_BEFORE_OS):
        mismatch = f'expected target osImageURL "{new.os_image}", have "{old.os_image}"'
        return _failed_validation(new.name, mismatch) if new.os_image not in ("", old.os_image) else ""
    written = wanted_paths(snapshot, new)
    for path, wanted in wanted_paths(snapshot, old).items():
        found = written.get(path)
        if found is None or found.optional:
            problem = "" if wanted.optional else "could not stat file"
        elif found.mode != wanted.mode:
            problem = "mode mismatch for file:"
        else:
            problem = "content mismatch for file" if found.data != wanted.data else ""
        if problem and wanted.validated:
            return _failed_validation(old.name, f'{problem} "{path}"')
    return ""


def _failed_validation(config: str, problem: str) -> str:
    return f"unexpected on-disk state validating against {config}: {problem}"

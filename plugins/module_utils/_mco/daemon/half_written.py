"""A config that the daemon wrote only in part. It rolls nothing back then, and reports its own writes as drift."""

from __future__ import annotations

import string
from collections.abc import Iterator

from ..ignition.files import Unit
from ..machine_configs import MachineConfig
from ..nodes import Node
from ..snapshot import Snapshot
from .drift import runs_coreos, wanted_paths
from .host_paths import is_read_only
from .messages import DRIFT, Message, MessageKind, classify, logged_failures


def unwritable_paths(config: MachineConfig) -> list[str]:
    """The files that no daemon can write on CoreOS."""
    return [path for path in config.files if is_read_only(path)]


def holds_subject(config: MachineConfig, subject: str) -> bool:
    """Whether the config has the unit, drop-in, file or folder that a daemon names."""
    in_units = any(is_about_unit(subject, unit) for unit in config.units.values())
    return in_units or any(is_about_path(subject, path) for path in config.files)


def is_about_unit(subject: str, unit: Unit) -> bool:
    paths = (unit.path, *map(unit.dropin_path, unit.dropins))
    return subject == unit.name or subject in unit.dropins or subject in paths


def is_about_path(subject: str, path: str) -> bool:
    """The name of a file's draft ends in random digits, so the file's own last digits are not known."""
    return f"{path}/".startswith(f"{subject}/") or path.rstrip(string.digits) == subject


def failed_write(snapshot: Snapshot, node: Node) -> Message | None:
    """What really stops a node whose daemon reports drift in a file that its desired config changes."""
    said = classify(node.reason)
    old, new = snapshot.body_of(node.disk_config), snapshot.body_of(node.desired)
    if not node.failing or said.kind not in DRIFT or not old or not new:
        return None
    if wanted_paths(snapshot, old).get(said.subject) == wanted_paths(snapshot, new).get(said.subject):
        return None
    return next(_write_failures(snapshot, node, old, new), None)


def _write_failures(snapshot: Snapshot, node: Node, old: MachineConfig, new: MachineConfig) -> Iterator[Message]:
    if runs_coreos(node):
        yield from (Message(MessageKind.WRITE_FAILED, path) for path in unwritable_paths(new) if path not in old.files)
    # The true reason stands only until the next retry, a second later.
    for message in logged_failures(snapshot.logs.get(node.name, [])):
        if message.kind in (MessageKind.WRITE_FAILED, MessageKind.UNIT_FAILED) and holds_subject(new, message.subject):
            yield message

"""Compares a host with a rendered config. It checks what the daemon checks, but goes on after the first difference."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._kube.objects import dig_text
from ..ignition.files import DEFAULT_MODE, Unit
from ..machine_configs import MachineConfig
from ..nodes import Node
from ..releases import Behaviour
from ..snapshot import Snapshot, remembered
from .host_state import ABSENT, CURRENT_CONFIG, FORCE_FILE, LINK, OTHER, REGULAR, Found, HostState
from .messages import MessageKind, classify

FILE, UNIT, DROPIN, ENABLEMENT = "file", "unit", "dropin", "enablement"
KERNEL_ARGUMENT, OS_IMAGE, RECORD, FORCE = "kernel_argument", "os_image", "current_config", "force_file"
LEFT_OVER = "left_over"
ON_DISK = (FILE, UNIT, DROPIN)
MASK_TARGET = "/dev/null"

# From 4.13 the daemon keeps these current by itself, whatever the rendered config says.
DELIVERED_APART = (
    "/etc/kubernetes/kubelet-ca.crt",
    "/etc/kubernetes/static-pod-resources/configmaps/cloud-config/ca-bundle.pem",
    "/etc/mco/internal-registry-pull-secret.json",
)
_WRONG_ENABLEMENT = {
    True: ("disabled", "masked", "masked-runtime", "not-found"),
    False: ("enabled", "enabled-runtime"),
}


class Wanted(NamedTuple):
    """What a config puts at a path."""

    kind: str
    # None where the config's copy is redacted or cannot be decoded.
    data: bytes | None = b""
    mode: int = DEFAULT_MODE
    masked: bool = False
    # An empty drop-in may as well be absent.
    optional: bool = False
    # As chown takes it; empty for root.
    owner: str = ""
    # The daemon masks a unit that has no contents, but never looks at that link again.
    validated: bool = True


class Drift(NamedTuple):
    kind: str
    # A path, a unit or a kernel argument.
    name: str
    problem: str
    expected: str = ""
    actual: str = ""
    # Whether the daemon's own validation minds it.
    validated: bool = True

    def __str__(self) -> str:
        values = f" ({self.actual}, not {self.expected})" if self.expected and self.actual else ""
        return f"{self.name}: {self.problem}{values}"


class Leftover(NamedTuple):
    """A file that the daemon wrote for a config which the node no longer has."""

    path: str
    config: str
    # The daemon's records of that write.
    records: tuple[str, ...] = ()
    # Where it keeps the OS's own version, if the file replaced one.
    original: str = ""
    # The links that enable it, if it is a unit.
    links: tuple[str, ...] = ()

    @property
    def as_drift(self) -> Drift:
        return Drift(LEFT_OVER, self.path, f"left over from {self.config}", validated=False)


class Inspection(NamedTuple):
    """One node, compared with the config that its daemon validates against."""

    node: Node
    config: MachineConfig
    state: HostState
    drift: list[Drift]
    leftovers: Sequence[Leftover] = ()


@remembered
def wanted_paths(snapshot: Snapshot, config: MachineConfig) -> dict[str, Wanted]:
    wanted = {
        path: Wanted(FILE, file.data, file.mode & 0o7777, owner=_owner(file.entry))
        for path, file in config.files.items()
        if path not in DELIVERED_APART or not snapshot.has(Behaviour.CERTIFICATES_DELIVERED_APART)
    }
    for unit in config.units.values():
        for name, text in unit.dropins.items():
            optional = text == "" and snapshot.has(Behaviour.EMPTY_DROPIN_MAY_BE_ABSENT)
            wanted[unit.dropin_path(name)] = Wanted(DROPIN, _encoded(text), optional=optional)
        if unit.masked or unit.contents != "":
            wanted[unit.path] = Wanted(UNIT, _encoded(unit.contents), masked=unit.masked, validated=unit.contents != "")
    return wanted


def checked_units(snapshot: Snapshot, config: MachineConfig) -> list[Unit]:
    """The units whose enablement the daemon validates."""
    units = config.units.values() if _validates_enablement(snapshot) else ()
    return [unit for unit in units if unit.contents and not unit.masked and unit.enabled is not None]


@remembered
def _validates_enablement(snapshot: Snapshot) -> bool:
    """The check came in z-streams that are known only roughly, so a daemon's own word counts too."""
    said = (classify(node.reason) for node in snapshot.nodes.values() if node.degraded)
    shown = any(message.kind == MessageKind.UNIT_STATE and "/" not in message.subject for message in said)
    return shown or snapshot.has(Behaviour.UNIT_ENABLEMENT_VALIDATED)


def validated_config(snapshot: Snapshot, node: Node, state: HostState) -> str:
    """The name of the config that the daemon holds the disk to: its own records beat the annotation."""
    if state.pending and snapshot.has(Behaviour.PENDING_CONFIG_IN_JOURNAL):
        return state.pending.config
    return state.record.name if state.record else node.current


def compare(snapshot: Snapshot, config: MachineConfig, state: HostState) -> list[Drift]:
    drift = list(_os_drift(snapshot, config, state))
    for path, wanted in wanted_paths(snapshot, config).items():
        drift += path_drift(path, wanted, state.paths[path])
    for unit in checked_units(snapshot, config):
        actual = state.enablement.get(unit.name, "")
        if actual in _WRONG_ENABLEMENT[bool(unit.enabled)]:
            drift.append(Drift(ENABLEMENT, unit.name, "wrong state", "enabled" if unit.enabled else "disabled", actual))
    if state.record and state.record.name != config.name:
        drift.append(Drift(RECORD, CURRENT_CONFIG, "names another config", config.name, state.record.name))
    elif not state.record and state.has(CURRENT_CONFIG):
        drift.append(Drift(RECORD, CURRENT_CONFIG, "damaged"))
    if state.has(FORCE_FILE):
        drift.append(Drift(FORCE, FORCE_FILE, "left over"))
    return drift


def written_for(snapshot: Snapshot, config: MachineConfig, found: Inspection) -> list[Drift]:
    """The differences that are just what an update to this config writes. The state must cover its paths."""
    wanted = wanted_paths(snapshot, config)
    on_disk = [item for item in found.drift if item.kind in ON_DISK and item.name in wanted]
    return [item for item in on_disk if not path_drift(item.name, wanted[item.name], found.state.paths[item.name])]


def path_drift(path: str, wanted: Wanted, found: Found) -> list[Drift]:
    """How a path differs from what is wanted. No digest is told: that of a short secret could be guessed."""
    if wanted.masked:
        masked = (found.kind, found.content) == (LINK, MASK_TARGET)
        return [] if masked else [Drift(UNIT, path, "not masked", validated=wanted.validated)]
    if found.kind == ABSENT:
        return [] if wanted.optional else [Drift(wanted.kind, path, "missing")]
    if found.kind != REGULAR:
        actual = "a folder or device" if found.kind == OTHER else "a link"
        return [Drift(wanted.kind, path, "wrong type", "a file", actual)]
    drift = []
    if wanted.data is not None and hashlib.sha256(wanted.data).hexdigest() != found.content:
        sizes = (f"{len(wanted.data)} bytes", f"{found.size} bytes") if len(wanted.data) != found.size else ("", "")
        drift.append(Drift(wanted.kind, path, "content differs" if wanted.data else "should be empty", *sizes))
    if found.mode != wanted.mode:
        drift.append(Drift(wanted.kind, path, "mode differs", f"{wanted.mode:04o}", f"{found.mode:04o}"))
    return drift


def runs_coreos(node: Node) -> bool:
    """Whether the MCO manages the node's OS, which it does not on RHEL. A node that does not say counts as CoreOS."""
    return "CoreOS" in (dig_text(node.status, "nodeInfo", "osImage") or "CoreOS")


def _os_drift(snapshot: Snapshot, config: MachineConfig, state: HostState) -> Iterator[Drift]:
    if state.ostree is None:
        return
    if config.os_image and config.os_image != state.ostree.image:
        yield Drift(OS_IMAGE, "the booted OS", "another image", config.os_image, state.ostree.image or "unknown")
    present = kernel_words(state.kernel_arguments)
    for argument in dict.fromkeys(word for entry in config.kernel_arguments for word in kernel_words(entry)):
        if argument not in present:
            yield Drift(
                KERNEL_ARGUMENT, argument, "missing", validated=snapshot.has(Behaviour.KERNEL_ARGUMENTS_VALIDATED)
            )


def kernel_words(arguments: str) -> list[str]:
    """The arguments as the kernel splits them: quotes keep spaces together."""
    return re.findall(r'(?:[^\s"]|"[^"]*"?)+', arguments)


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode("utf-8", "replace")


def _owner(entry: object) -> str:
    user, group = (dig_text(entry, key, "id") or dig_text(entry, key, "name") for key in ("user", "group"))
    return f"{user or 0}:{group or 0}" if user or group else ""

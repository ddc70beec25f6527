"""How strongly an error points at one change, and how likely a change is to keep a node from coming back."""

from __future__ import annotations

import posixpath
import re
from enum import IntEnum

from ..._kube.objects import dig_text
from ..daemon.disruption import services_for
from ..daemon.half_written import is_about_path, is_about_unit
from ..daemon.messages import Message, MessageKind, classify
from ..ignition.files import File, Unit
from ..snapshot import Snapshot
from .config_diff import EXTENSION, FILE, FIPS, KERNEL_ARGUMENT, KERNEL_TYPE, OS_IMAGE, SECTION, UNIT, USER, Change


class Clue(IntEnum):
    NONE = 0
    # The error is about that sort of thing.
    SORT = 1
    # It names the thing, if only in the command that failed.
    MENTION = 2
    # It names the thing in its last clause, where an error gives its cause.
    CAUSE = 3
    # It is a known error, and the thing is what it is about.
    SUBJECT = 4


class Risk(IntEnum):
    NONE = 0
    SOME = 1
    HIGH = 2


_SORTS = {
    KERNEL_ARGUMENT: r"\bkargs\b|kernel argument",
    EXTENSION: r"\bextensions?\b|rpm-ostree update",
    KERNEL_TYPE: r"\bkernel-(?:rt|64k)|kernel ?type|64k-pages",
    OS_IMAGE: r"update OS\b|rpm-ostree rebase|osImageURL",
    USER: r"\.ssh\b|ssh keys?|authorized_keys|password|passwd",
    UNIT: r"systemd unit|abling units?",
    FIPS: r"\bFIPS\b",
}
# The packages of the extensions that are not named after theirs.
_PACKAGES = {
    "sandboxed-containers": ("kata-containers",),
    "kerberos": ("krb5-workstation", "libkadm5"),
    "ipsec": ("libreswan", "NetworkManager-libreswan"),
    "kernel-devel": ("kernel-headers",),
    "wasm": ("crun-wasm",),
    "two-node-ha": ("pacemaker", "pcs", "fence-agents-all"),
}
_TOO_LARGE = re.compile(r"too large|larger than max|exceeds (?:the )?(?:maximum|etcd)", re.IGNORECASE)
_MOST_READ = 8000
# What a node needs in order to boot, reach the API and run pods.
_VITAL = re.compile(
    r"crio|kubelet|kubernetes|containers|NetworkManager|nmstate|network|ovs|ovn|resolv|/hosts$|hostname|tables|firewall"
    r"|fstab|\.(?:auto)?mount$|multipath|crypttab|udev|modprobe|modules-load|selinux|sysctl|system\.conf|proxy|ca-trust"
)
_HARMLESS = re.compile(r"^/etc/(?:motd|issue|profile\.d/|chrony|ssh/|logrotate|audit/|bashrc|systemd/journald)")


def clue(snapshot: Snapshot, change: Change, text: str) -> Clue:
    message, plain = classify(text), text[:_MOST_READ]
    if message.subject and _is_subject(snapshot, change, message):
        return Clue.SUBJECT
    cause = re.split(r"\b[Ee]rror: ", plain)[-1]
    for strength, part in ((Clue.CAUSE, cause), (Clue.MENTION, plain)):
        if any(_names(part, name) for name in _names_of(change)):
            return strength
    return Clue.SORT if change.kind in _SORTS and re.search(_SORTS[change.kind], plain, re.IGNORECASE) else Clue.NONE


def _is_subject(snapshot: Snapshot, change: Change, message: Message) -> bool:
    if message.kind in (MessageKind.RUNTIME_RELOAD, MessageKind.SERVICE_FAILED):
        return message.subject.removesuffix(".service") in services_for(snapshot, change)
    side = change.new or change.old
    if isinstance(side, Unit):
        return is_about_unit(message.subject, side)
    return change.kind == FILE and is_about_path(message.subject, change.name)


def _names_of(change: Change) -> list[str]:
    side = change.new or change.old
    if isinstance(side, File):
        owners = [dig_text(side.entry, key, "name") for key in ("user", "group")]
        folder, name = posixpath.split(side.path)
        return [side.path, f"{folder}/.{name}", *(owner for owner in owners if owner not in ("", "root", "core"))]
    if isinstance(side, Unit):
        return [side.name, *side.dropins]
    if change.kind == OS_IMAGE:
        return [str(change.new)]
    if change.kind in (KERNEL_ARGUMENT, EXTENSION):
        return [change.name, *_PACKAGES.get(change.name, ())]
    return [change.name.rpartition(".")[2]] if change.kind == SECTION else []


def _names(text: str, name: str) -> bool:
    """Whether the name stands in the text as a whole word. A draft's digits or a package's version may follow it."""
    tail = r"\d*" if "/." in name else r"(?:-\d[\w.-]*)?"
    return (
        bool(name) and name in text and bool(re.search(rf"(?<![\w./-]){re.escape(name)}{tail}(?![\w-]|[./]\w)", text))
    )


def is_about_size(text: str) -> bool:
    return bool(_TOO_LARGE.search(text[:_MOST_READ]))


def growth(change: Change) -> int:
    """How many bytes the change adds to the stored config."""

    def size(side: object) -> int:
        if isinstance(side, Unit):
            return sum(len(text or "") for text in (side.contents, *side.dropins.values()))
        return len(str(side.entry if isinstance(side, File) else side or ""))

    return size(change.new) - size(change.old)


def risk(change: Change) -> Risk:
    if change.kind == USER or _HARMLESS.search(change.name):
        return Risk.NONE
    if change.kind in (OS_IMAGE, KERNEL_TYPE, KERNEL_ARGUMENT) or _VITAL.search(change.name):
        return Risk.HIGH
    delays_boot = isinstance(change.new, Unit) and _VITAL.search(change.new.contents or "")
    return Risk.HIGH if delays_boot else Risk.SOME

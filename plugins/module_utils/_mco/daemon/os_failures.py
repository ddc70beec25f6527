"""Tells apart the ways in which rpm-ostree fails once it has the image."""

from __future__ import annotations

import re

from ..._base.enums import TextEnum
from ..nodes import Node
from ..snapshot import Snapshot
from .messages import hides_its_cause
from .node_states import error_of


class OsFailure(TextEnum):
    WEDGED = "wedged"
    BOOT_FULL = "boot-full"
    DISK_FULL = "disk-full"
    NOT_BOOTABLE = "not-bootable"
    KERNEL_TYPE = "kernel-type"
    PACKAGES = "packages"
    KERNEL_ARGUMENTS = "kernel-arguments"
    # The daemon has the cause only in its log, which was not read.
    UNTOLD = "untold"
    OTHER = "other"


# The first match wins: a wedged service and a full disk fail every command, whatever that was to do.
_PATTERNS = {
    OsFailure.WEDGED: (
        r"Transaction in progress|Timeout was reached|Could not activate remote peer|Bus owner changed"
        r"|rpm-ostreed\.service\b.{0,80}(?:failed|timeout|timed out)|recipient disconnected"
        r"|Error binding to address|Could not connect: "
    ),
    OsFailure.BOOT_FULL: r"(?:Installing kernel|/boot\b|bootloader|initramfs|vmlinuz).{0,300}(?:no|enough) space",
    OsFailure.DISK_FULL: r"no space left|min-free-space",
    OsFailure.NOT_BOOTABLE: r"ostree\.(?:bootable|commit|final-diffid)|not (?:a )?bootable",
    OsFailure.KERNEL_TYPE: r"kernel-(?:rt|64k)|64k-pages|unhandled kernel type",
    OsFailure.PACKAGES: (
        r"packages? not found|depsolve|nothing provides|conflict|is already (?:provided|requested)|\bextensions?\b"
        r"|No packages in transaction|not currently requested|rpm-md|(?:base|replaced|layered) packages?"
        r"|error: Checkout \S+:"
    ),
    OsFailure.KERNEL_ARGUMENTS: r"rpm-ostree kargs",
}


def finalization_error(node: Node) -> str:
    """Why the OS that was staged before the node's last reboot was not installed, or ""."""
    return node.mco_annotation("ostree-finalize-staged-failure") or node.reason.partition("possible root cause: ")[2]


def os_failure(snapshot: Snapshot, node: Node) -> OsFailure:
    error = error_of(snapshot, node)
    # The annotation stays until the next boot, so the present error counts first.
    for text in (error, finalization_error(node)):
        for failure, pattern in _PATTERNS.items():
            if re.search(pattern, text[:8000], re.IGNORECASE | re.DOTALL):
                return failure
    return OsFailure.UNTOLD if hides_its_cause(error) else OsFailure.OTHER

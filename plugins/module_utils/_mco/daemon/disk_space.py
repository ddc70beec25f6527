"""Whether a host has room for another OS deployment."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .host_state import Ostree

BOOT, SYSROOT, VAR = FILESYSTEMS = ("/boot", "/sysroot", "/var")
MIB, GIB = 2**20, 2**30

# CoreOS sized /boot for three deployments of this much. It stands in where the host's own cannot be measured.
_USUAL_KERNEL = 128 * MIB
# Even the removal of a deployment first writes a new set of boot entries.
_BOOT_ENTRIES = MIB
# An unpacked RHCOS image, of which a new release shares little with the booted one.
_OS_IMAGE = 3 * GIB
# ostree's default min-free-space-percent: it writes nothing into the last part of its filesystem.
_OSTREE_RESERVE_PERCENT = 3
# The extensions image goes into container storage, and downloads pass through /var/tmp.
_DOWNLOADS = GIB


class Filesystem(NamedTuple):
    size: int
    free: int


class DiskSpace(NamedTuple):
    # In bytes. One that could not be measured is left out.
    filesystems: Mapping[str, Filesystem]
    # The size of each folder in /boot/ostree: a kernel and its initramfs, which deployments may share.
    kernels: tuple[int, ...] = ()


def shortages(space: DiskSpace, ostree: Ostree, new_image: bool) -> Iterator[str]:
    """Each filesystem that lacks room, in words. Without `new_image` only the kernel arguments change."""
    for path in FILESYSTEMS if new_image else (BOOT,):
        found = space.filesystems.get(path)
        if found is None:
            yield f"the free space of {path} is unknown"
            continue
        needed = _needed(path, found, space, ostree) if new_image else _BOOT_ENTRIES
        if found.free < needed:
            yield f"{path} has {found.free // MIB} MiB free and needs {-(-needed // MIB)} MiB"


def _needed(path: str, found: Filesystem, space: DiskSpace, ostree: Ostree) -> int:
    if path == SYSROOT:
        return _OS_IMAGE + found.size * _OSTREE_RESERVE_PERCENT // 100
    if path == VAR:
        return _DOWNLOADS
    # The daemon removes the rollback deployment before it updates, so that kernel's room counts as free.
    kernels = sorted(space.kernels) or [_USUAL_KERNEL] * (1 + ostree.pinned + ostree.removable)
    freed = kernels[: max(0, min(ostree.removable, len(kernels) - 1 - ostree.pinned))]
    return _BOOT_ENTRIES + max(0, kernels[-1] - sum(freed))

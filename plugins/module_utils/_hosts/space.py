"""Measures the free space of a host."""

from __future__ import annotations

import re

from .._mco.daemon.disk_space import FILESYSTEMS, DiskSpace, Filesystem
from .host import Host

_KIB = 1024
# df is asked for one path at a time, as it names the mount point and not the path.
_SCRIPT = f"""
for path in {" ".join(FILESYSTEMS)}; do echo "$path $(df -Pk "$path" 2>/dev/null | tail -n 1)"; done
du -k -d 1 /boot/ostree 2>/dev/null || true
"""
_FILESYSTEM = re.compile(r"^(/\w+) \S+ +(\d+) +\d+ +(-?\d+) ", re.MULTILINE)
_KERNEL = re.compile(r"^(\d+)\t/boot/ostree/.", re.MULTILINE)


def read_space(host: Host) -> DiskSpace:
    answer = host.run_repeatable(_SCRIPT)
    return DiskSpace(
        {path: Filesystem(int(size) * _KIB, int(free) * _KIB) for path, size, free in _FILESYSTEM.findall(answer)},
        tuple(int(size) * _KIB for size in _KERNEL.findall(answer)),
    )

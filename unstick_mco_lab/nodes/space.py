"""Stand-ins for df and du, so that a node's free space is its own and not this machine's."""

from __future__ import annotations

import hashlib

from .calls import ProgramError

# In KiB, as on RHCOS: the device, its size, and the room that is free with no kernel installed.
BOOT = ("/dev/vda3", 358_271, 325_000)
ROOT = ("/dev/vda4", 125_238_252, 100_000_000)
KERNEL = 140_000


def _kernels(host):
    """A staged deployment reaches /boot only at shutdown."""
    images = {deployment.image for deployment in (host.booted, host.rollback) if deployment}
    return [f"/boot/ostree/rhcos-{hashlib.sha256(image.encode()).hexdigest()}" for image in sorted(images)]


def df(call):
    if len(call.argv) != 3 or call.argv[1] != "-Pk":
        raise call.unsupported()
    path, host = call.argv[2], call.machine.host
    device, size, free = BOOT if path == "/boot" else ROOT
    free = host.free_kib.get(path, free - KERNEL * len(_kernels(host)) if path == "/boot" else free)
    if free is None:
        raise ProgramError(f"df: {path}: Input/output error")
    return (
        "Filesystem     1024-blocks      Used Available Capacity Mounted on\n"
        f"{device:<14} {size:>11} {size - free:>9} {free:>9} {100 - 100 * free // size:>7}% {path}"
    )


def du(call):
    if call.argv[1:] != ["-k", "-d", "1", "/boot/ostree"]:
        raise call.unsupported()
    folders = _kernels(call.machine.host)
    return "\n".join([*(f"{KERNEL}\t{folder}" for folder in folders), f"{KERNEL * len(folders) + 1}\t/boot/ostree"])

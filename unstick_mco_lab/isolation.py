"""Upstream's programs run only where nothing but loopback is in reach.

`python -m unstick_mco_lab.isolation COMMAND...` runs a command in a network namespace of that kind.
"""

from __future__ import annotations

import fcntl
import os
import socket
import struct
import sys

GET_FLAGS, SET_FLAGS = 0x8913, 0x8914  # SIOCGIFFLAGS and SIOCSIFFLAGS
UP, LOOPBACK = 0x1, 0x8
REQUEST = struct.Struct("16sH22x")
INSIDE = "--inside"


class NotIsolatedError(Exception):
    pass


def require_isolation():
    outward = [name for _index, name in socket.if_nameindex() if _flags(name) & (UP | LOOPBACK) == UP]
    if outward:
        raise NotIsolatedError(
            f"upstream's programs may reach only loopback, but {', '.join(outward)} is up here; "
            "put `python -m unstick_mco_lab.isolation` before the command"
        )


def _flags(name, request=GET_FLAGS, flags=0):
    with socket.socket() as probe:
        return REQUEST.unpack(fcntl.ioctl(probe, request, REQUEST.pack(name.encode(), flags)))[1]


def main(command):
    if not command:
        sys.exit(__doc__)
    if command[0] != INSIDE:
        as_root = ["--map-root-user"] if os.geteuid() else []
        os.execvp("unshare", ["unshare", *as_root, "--net", sys.executable, "-m", __spec__.name, INSIDE, *command])
    require_isolation()
    _flags("lo", SET_FLAGS, _flags("lo") | UP)
    os.execvp(command[1], command[1:])


if __name__ == "__main__":
    main(sys.argv[1:])

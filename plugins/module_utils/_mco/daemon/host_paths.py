"""The layout of a CoreOS disk."""

from __future__ import annotations

import posixpath

# Links at the root, and where they lead.
_LINKS = {
    "/home": "/var/home",
    "/opt": "/var/opt",
    "/root": "/var/roothome",
    "/srv": "/var/srv",
    "/mnt": "/var/mnt",
    "/media": "/run/media",
    "/usr/local": "/var/usrlocal",
    "/usr/tmp": "/var/tmp",
}
# /boot is mounted read-only on some releases only.
_MAY_BE_WRITABLE = ("etc", "var", "run", "tmp", "dev", "proc", "sys", "boot", "sysroot", "ostree")


def resolved(path: str) -> str:
    """The one spelling of a path that may have several."""
    path = posixpath.normpath(f"/{path.lstrip('/')}")
    link = next((link for link in _LINKS if f"{path}/".startswith(f"{link}/")), "")
    return _LINKS[link] + path[len(link) :] if link else path


def is_read_only(path: str) -> bool:
    """Whether the path is in the OS image, or needs a new entry in the root folder."""
    return resolved(path).split("/")[1] not in _MAY_BE_WRITABLE


def pristine_copy(path: str) -> str:
    """Where the OS image has its version of a file under /etc."""
    return f"/usr{path}"


def original_copy(path: str) -> str:
    """Where the daemon keeps the OS's version of a file that a config has replaced."""
    return f"/etc/machine-config-daemon/orig{path}.mcdorig"


def no_original_stamp(path: str) -> str:
    """The daemon's note that it wrote a file which the OS does not have. It goes when the daemon deletes the file."""
    return f"/etc/machine-config-daemon/noorig{path}.mcdnoorig"

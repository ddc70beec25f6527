"""Whether CRI-O and the kubelet can start with what is on a node's disk."""

from __future__ import annotations

import re

from . import kubelet_config, registries
from .disk import REGISTRIES

CRIO_CONF, STORAGE_CONF = "/etc/crio/crio.conf", "/etc/containers/storage.conf"


def start_error(disk, unit):
    """What the unit's program logs as it exits, or None if it starts."""
    check = {"crio.service": _crio_error, "kubelet.service": _kubelet_error}.get(unit)
    return _missing_helper(disk, unit) or check(disk) if check else None


def _missing_helper(disk, unit):
    """systemd gives a unit up if an ExecStartPre cannot run. Of programs, a lab disk has only those in /usr/local."""
    for path in _files(disk, f"/etc/systemd/system/{unit}.d", "*.conf"):
        for program in re.findall(r"(?m)^ExecStartPre=(/usr/local/\S+)", (disk.read(path) or b"").decode()):
            if not disk.exists(program):
                return f"{unit}: Failed at step EXEC spawning {program}: No such file or directory"
    return None


def _crio_error(disk):
    for path in (STORAGE_CONF, CRIO_CONF, *_files(disk, f"{CRIO_CONF}.d", "**/*")):
        if error := registries.syntax_error(disk.read(path) or b""):
            return f'level=fatal msg="unable to decode configuration {path}: {error}"'
    for path in (REGISTRIES, *_files(disk, f"{REGISTRIES}.d", "*.conf")):
        if error := registries.fatal_error(disk.read(path) or b"", drop_in=path != REGISTRIES):
            return (
                'level=fatal msg="Validating runtime config: invalid registries: '
                f'error loading registries configuration \\"{path}\\": {error}"'
            )
    return None


def _files(disk, folder, pattern):
    place = disk.locate(folder)
    return sorted(f"{folder}/{file.relative_to(place)}" for file in place.glob(pattern) if file.is_file())


def _kubelet_error(disk):
    content = disk.read(kubelet_config.CONF)
    if content is not None:
        return kubelet_config.fatal_error(content, disk.read(kubelet_config.SIZING))
    # The bench's small renders never had the file.
    lost = kubelet_config.CONF in disk.ever_managed
    return f"failed to load kubelet config file, path: {kubelet_config.CONF}: no such file" if lost else None

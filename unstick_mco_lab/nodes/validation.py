"""The daemon's checks of a host against a render, in its order and its words. Each yields every failure."""

from __future__ import annotations

import stat

from .render import DEFAULT_MODE
from .settings import NEW

# Delivered apart from the render since 4.13.
UNCHECKED = {
    "/etc/kubernetes/kubelet-ca.crt",
    "/etc/kubernetes/static-pod-resources/configmaps/cloud-config/ca-bundle.pem",
    "/etc/mco/internal-registry-pull-secret.json",
}
GO_FILE_TYPES = {stat.S_IFLNK: ("L", 1 << 27), stat.S_IFDIR: ("d", 1 << 31)}


def host_problems(host, render):
    if render.image and render.image != host.booted.image:
        yield f'expected target osImageURL "{render.image}", have "{host.booted.image}"'
    if host.flavour == NEW:
        yield from karg_problems(host.default_deployment, render)
    yield from file_problems(host, render)


def karg_problems(deployment, render):
    missing = [arg for arg in render.kargs if arg not in deployment.kargs]
    if missing:
        yield f"missing expected kernel arguments: [{' '.join(missing)}]"


def file_problems(host, render):
    for path, file in render.files.items():
        if host.flavour != NEW or path not in UNCHECKED:
            yield from _compare(host.disk, path, file.content, file.mode)
    for unit in render.units.values():
        yield from _unit_problems(host, unit)


def _unit_problems(host, unit):
    disk = host.disk
    for path, content in unit.dropins.items():
        if content or disk.exists(path):
            yield from _compare(disk, path, content)
    if not unit.content:
        return
    if unit.masked:
        yield from _mask_problems(disk, unit.path)
        # The 4.6 daemon goes on to compare the link as a file, which no disk can pass.
        if host.flavour == NEW:
            return
    yield from _compare(disk, unit.path, unit.content)
    if host.flavour == NEW and unit.enabled is not None:
        state = disk.enablement(unit.name)
        if state in (("disabled", "masked", "not-found") if unit.enabled else ("enabled",)):
            yield f'unit "{unit.name}" expected enabled={str(unit.enabled).lower()}, but systemd reports "{state}"'


def _mask_problems(disk, path):
    target = disk.link_target(path) or path
    if not disk.exists(path):
        yield f'state validation: error while evaluation symlink for path "{path}": {_absent(path)}'
    elif target != "/dev/null":
        yield f'state validation: invalid unit masked setting. path: "{path}"; expected: /dev/null; received: {target}'


def _compare(disk, path, content, mode=DEFAULT_MODE):
    place = disk.locate(path)
    try:
        found = place.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        yield f'could not stat file "{path}": {_absent(path)}'
        return
    if found != stat.S_IFREG | mode:
        yield f'mode mismatch for file: "{path}"; expected: {_go_mode(mode)}; received: {_go_mode(found)}'
    if stat.S_ISREG(found) and place.read_bytes() != content:
        yield f'content mismatch for file "{path}"'


def _absent(path):
    return f"lstat {path}: no such file or directory"


def _go_mode(mode):
    letter, type_bit = GO_FILE_TYPES.get(stat.S_IFMT(mode), ("-", 0))
    number = type_bit | stat.S_IMODE(mode)
    return f"{letter}{stat.filemode(mode)[1:]}/{number}/0{number:o}"

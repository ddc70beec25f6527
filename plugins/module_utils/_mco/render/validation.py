"""What the controller refuses to render, and what it renders although no daemon can write it."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from ..._base.errors import InputError
from ..._kube.objects import Json, dig, dig_list, dig_text
from ..ignition.files import decode_source
from ..ignition.merge import entries, spec_version
from ..machine_configs import MachineConfig
from ..releases import EXTENSIONS, IGNITION_SPECS, KERNEL_TYPES, Behaviour, Release, has, is_beyond_tables, offered
from .config_diff import ADDED, EXTENSION, FILE, Change, diff_configs

_UNIT_NAME = re.compile(r".*\.(service|socket|device|mount|automount|swap|target|path|timer|snapshot|slice|scope)")
_REMOTE = re.compile(r"(https?|tftp|s3|gs|arn):")
NOT_IN_DATA_URL = re.compile(r'[^!-~]|[<>#"{}|\\^`]|%(?![0-9a-fA-F]{2})')
_LISTS = (("storage", "files"), ("storage", "directories"), ("storage", "links"), ("systemd", "units"))


def invalid_reason(config: MachineConfig, release: Release | None) -> str:
    """Why that release's controller would not render a pool with this source, or ""."""
    return next(_faults(config, release), "")


def _faults(config: MachineConfig, release: Release | None) -> Iterator[str]:
    kernel = dig_text(config.spec, "kernelType")
    if kernel not in offered(KERNEL_TYPES, release):
        yield f"kernelType={kernel} is invalid"
    ignition = config.spec.get("config")
    if ignition is None or (not spec_version(ignition) and not has(release, Behaviour.IGNITION_VERSION_REQUIRED)):
        return
    yield from _version_faults(spec_version(ignition), release)
    yield from _list_faults(ignition)
    for entry in entries(ignition, "storage", "files"):
        faults = _file_faults(entry, spec_version(ignition), release)
        yield from (f"file {dig_text(entry, 'path')}: {fault}" for fault in faults)
    for entry in entries(ignition, "systemd", "units"):
        yield from (f"unit {dig_text(entry, 'name')}: {fault}" for fault in _unit_faults(entry))
    if spec_version(ignition).startswith("2.") and has(release, Behaviour.SPEC_2_ALLOWS_ONLY_CORE_USER):
        names = [dig_text(user, "name") for user in entries(ignition, "passwd", "users")]
        yield from (f"user {name}: only the core user is supported" for name in names if name != "core")
    if has(release, Behaviour.EXTENSIONS_CHECKED_AT_RENDER):
        names = dig_list(config.spec, "extensions")
        yield from (f"extension {name} is unknown" for name in names if _is_unknown_extension(name, release))


def _version_faults(version: str, release: Release | None) -> Iterator[str]:
    supported = offered(IGNITION_SPECS, release)
    if version not in supported and not (is_beyond_tables(release) and re.fullmatch(r"3\.\d+\.0", version)):
        stated = f"Ignition version {version} is unknown" if version else "config.ignition.version is missing"
        yield f"{stated}; this release reads {supported[0]} to {supported[-1]}"


def _list_faults(ignition: object) -> Iterator[str]:
    for path in (*_LISTS, ("passwd", "users")):
        section, items = dig(ignition, path[0]), dig(ignition, *path)
        if not isinstance(section, (dict, type(None))):
            yield f"{path[0]} must be a mapping"
        elif items is not None and items != entries(ignition, *path):
            yield f"{'.'.join(path)} must be a list of mappings"
    paths = [dig_text(entry, "path") for path in _LISTS[:3] for entry in entries(ignition, *path)]
    yield from (f'path "{path}" is not absolute' for path in paths if not path.startswith("/"))
    if spec_version(ignition).startswith("3."):
        unclean = [path for path in paths if posixpath.normpath(path) != path or path.startswith("//")]
        yield from (f'path "{path}" is not fully simplified' for path in unclean)
        names = [*paths, *(dig_text(unit, "name") for unit in entries(ignition, "systemd", "units"))]
        yield from (f"{name} is defined twice" for name, times in Counter(names).items() if times > 1)
        for user in entries(ignition, "passwd", "users"):
            keys = list(map(str, dig_list(user, "sshAuthorizedKeys")))
            if len(set(keys)) < len(keys):
                yield f"user {dig_text(user, 'name')} has the same SSH key twice"


def _file_faults(entry: Json, version: str, release: Release | None) -> Iterator[str]:
    mode, contents = entry.get("mode"), entry.get("contents")
    highest = 0o777 if has(release, Behaviour.SPECIAL_MODE_BITS_REFUSED) else 0o7777
    if mode is not None and type(mode) is not int:
        yield "mode must be a number, such as 0644 without quotes or 420"
    elif mode is not None and not 0 <= mode <= highest:
        yield f"mode {mode} (octal {mode:o}) is out of range; write 0644 or 420, not 644"
    if version.startswith("2.") and not entry.get("filesystem"):
        yield "spec 2 needs `filesystem: root`"
    if not isinstance(contents, (dict, type(None))):
        yield "contents must be a mapping with a `source`"
    elif "_REDACTED" not in (contents or {}):
        if version.startswith("3.") and entry.get("overwrite") and dig(contents, "source") is None:
            yield "overwrite needs contents.source"
        yield from _source_faults(dig_text(contents, "source"), dig_text(contents, "compression"))


def _source_faults(source: str, compression: str) -> Iterator[str]:
    if compression not in ("", "gzip"):
        yield f"compression {compression} is unknown"
    if not source or _REMOTE.match(source) or "REDACTED" in source:
        return
    try:
        decode_source(source)
    except InputError as error:
        yield str(error)
    if NOT_IN_DATA_URL.search(source.partition(",")[2]):
        yield "the data URL holds a character that must be percent-encoded, such as a space or a line break"


def _unit_faults(unit: Json) -> Iterator[str]:
    if not _UNIT_NAME.fullmatch(dig_text(unit, "name")):
        yield "the name lacks a unit type, such as .service"
    yield from (
        f"{key} must be true or false" for key in ("enabled", "mask") if not isinstance(unit.get(key) or False, bool)
    )
    names = [dig_text(dropin, "name") for dropin in dig_list(unit, "dropins")]
    yield from (f'drop-in "{name}" must end in .conf' for name in names if not name.endswith(".conf"))


def _is_unknown_extension(name: object, release: Release | None) -> bool:
    return not is_beyond_tables(release) and name not in offered(EXTENSIONS, release)


def unwritable_changes(old: MachineConfig, new: MachineConfig, release: Release | None) -> list[tuple[Change, str]]:
    """Changes that pass every check of the controller, and then degrade the first node that gets them."""
    found = []
    for change in diff_configs(old, new).changes:
        source = dig_text(change.new.entry, "contents", "source") if change.kind == FILE and change.new else ""
        if _REMOTE.match(source):
            found.append((change, f"file {change.name} has a remote source, and the daemon reads only data URLs"))
        elif source and change.new.data is None and "REDACTED" not in source:
            found.append((change, f"file {change.name} is marked as gzip, but its contents are not"))
        elif (
            change.kind == EXTENSION and change.how == ADDED and release and _is_unknown_extension(change.name, release)
        ):
            found.append((change, f"extension {change.name} is unknown"))
    return found

"""What differs between two MachineConfigs, by what they put on a node and not by how they spell it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._base.errors import InputError
from ..._kube.objects import Json, dig, dig_list, dig_text
from ..ignition.files import File, Unit, decode_source, files_of, units_of
from ..ignition.merge import as_spec3, entries, pruned
from ..machine_configs import MachineConfig

FILE, UNIT, KERNEL_ARGUMENT, EXTENSION = "file", "unit", "kernel_argument", "extension"
OS_IMAGE, KERNEL_TYPE, FIPS, USER, SECTION = "os_image", "kernel_type", "fips", "user", "section"

ADDED, REMOVED, CHANGED = "added", "removed", "changed"
# The same bytes and mode in another spelling, or the same items in another order. The daemon takes that for a change.
RESPELLED = "respelled"

# On a predicted config: why a part of it could not be predicted.
UNPREDICTABLE = "unstick.mco/unpredictable"

_SECTIONS = (
    *(("storage", name) for name in ("disks", "filesystems", "raid", "luks", "directories", "links")),
    ("passwd", "groups"),
    ("kernelArguments",),
)


class Change(NamedTuple):
    kind: str
    name: str
    how: str
    # A File, a Unit or plain JSON; None on the side that lacks it.
    old: Any = None
    new: Any = None

    def __str__(self) -> str:
        return " ".join(filter(None, (self.kind.replace("_", " "), self.name)))


@dataclass(frozen=True)
class ConfigDiff:
    changes: tuple[Change, ...] = ()
    # What could not be compared, in words.
    unknown: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        """Whether the configs differ, or may."""
        return bool(self.changes or self.unknown)


class Content:
    """A config's parts by kind and name."""

    def __init__(self, config: MachineConfig) -> None:
        self.ignition = as_spec3(config.spec.get("config"), as_written=True)
        self.kernel_arguments = config.kernel_arguments
        self.extensions = [str(name) for name in dig_list(config.spec, "extensions")]
        self.files = files_of(self.ignition)
        self.parts: dict[str, Json] = {
            OS_IMAGE: {"": config.os_image},
            KERNEL_TYPE: {"": dig_text(config.spec, "kernelType") or "default"},
            FIPS: {"": bool(config.spec.get("fips"))},
            KERNEL_ARGUMENT: {word: word for argument in self.kernel_arguments for word in argument.split()},
            EXTENSION: {name: name for name in self.extensions},
            FILE: self.files,
            UNIT: units_of(self.ignition),
            USER: {dig_text(user, "name"): _user(user) for user in entries(self.ignition, "passwd", "users")},
            SECTION: {".".join(path): _section(dig(self.ignition, *path)) for path in _SECTIONS},
        }


def diff_configs(old: MachineConfig, new: MachineConfig) -> ConfigDiff:
    bodiless = [f"the contents of {config.name} were not collected" for config in (old, new) if not config.has_body]
    if bodiless:
        return ConfigDiff(unknown=tuple(bodiless))
    before, after = Content(old), Content(new)
    changes, unknown = [], [str(new.annotations[UNPREDICTABLE])] if UNPREDICTABLE in new.annotations else []
    for kind, parts in after.parts.items():
        for name in sorted({*before.parts[kind], *parts}):
            change = Change(kind, name, "", before.parts[kind].get(name), parts.get(name))
            how = _compare(change.old, change.new)
            if how is None:
                unknown.append(f"{change} is redacted")
            elif how:
                changes.append(change._replace(how=how))
    changes += _reordered(before, after)
    return ConfigDiff(tuple(changes), tuple(unknown))


def is_same_part(one: Any, other: Any) -> bool:
    """Whether two parts are known to say the same. Of a file only the bytes count, as its mode may be inherited."""
    if isinstance(one, File) and isinstance(other, File):
        return _body(one) is not None and _body(one) == _body(other)
    return _compare(one, other) == ""


def _compare(old: Any, new: Any) -> str | None:
    """How a part changed: "" if it did not, None if that cannot be told."""
    if old is None or new is None:
        return "" if old is new else ADDED if old is None else REMOVED
    if isinstance(old, File):
        return _compare_files(old, new)
    if isinstance(old, Unit):
        return _compare_units(old, new)
    return "" if old == new else CHANGED


def _compare_files(old: File, new: File) -> str | None:
    if old.mode != new.mode or _attributes(old) != _attributes(new):
        return CHANGED
    source = dig(old.entry, "contents", "source")
    if isinstance(source, str) and source == dig(new.entry, "contents", "source"):
        return "" if old.entry.get("mode") == new.entry.get("mode") else RESPELLED
    bodies = _body(old), _body(new)
    if None in bodies:
        return None
    if bodies[0] != bodies[1]:
        return CHANGED
    return RESPELLED if bodies[0] else ""


def _attributes(file: File) -> Json:
    return pruned({key: file.entry.get(key) for key in ("user", "group", "append")})


def _body(file: File) -> bytes | None:
    """The bytes; for a remote or broken source, the source itself. None where it is redacted."""
    source = dig(file.entry, "contents", "source")
    if file.data is not None or not isinstance(source, str) or "REDACTED" in source:
        return file.data
    try:
        # Before 4.20 a plain file keeps the `compression` of the gzipped one that it overrides.
        return decode_source(source)
    except InputError:
        return source.encode("utf-8", "replace")


def _compare_units(old: Unit, new: Unit) -> str | None:
    if (old.enabled, old.masked, set(old.dropins)) != (new.enabled, new.masked, set(new.dropins)):
        return CHANGED
    pairs = [(old.contents, new.contents), *((text, new.dropins[name]) for name, text in old.dropins.items())]
    if any(before != after and None not in (before, after) for before, after in pairs):
        return CHANGED
    return None if any(None in pair for pair in pairs) else ""


def _user(user: Json) -> Json:
    return pruned({**user, "sshAuthorizedKeys": sorted(set(map(str, dig_list(user, "sshAuthorizedKeys"))))})


def _section(value: object) -> Any:
    """A section without its unset fields and its order.

    None of it can be applied to a running node, so that will do.
    """
    if not isinstance(value, list):
        return pruned(value) or None
    return sorted((pruned(item) for item in value), key=lambda item: dig_text(item, "path")) or None


def _reordered(before: Content, after: Content) -> Iterator[Change]:
    lists = (
        (KERNEL_ARGUMENT, before.kernel_arguments, after.kernel_arguments),
        (EXTENSION, before.extensions, after.extensions),
    )
    for kind, old, new in lists:
        if old != new and before.parts[kind] == after.parts[kind]:
            yield Change(kind, "", RESPELLED, old, new)

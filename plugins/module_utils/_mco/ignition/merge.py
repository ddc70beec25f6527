"""Ignition's own rules for combining configs, on their JSON."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import Any

from ..._kube.objects import Json, dig, dig_list, dig_map, dig_text

# The field that identifies an entry of each list. Entries of other lists are identified by their whole value.
_KEYS = {
    "files": "path",
    "directories": "path",
    "links": "path",
    "units": "name",
    "dropins": "name",
    "users": "name",
    "groups": "name",
    "raid": "name",
    "luks": "name",
    "disks": "device",
    "filesystems": "device",
}
_NODES = ("files", "directories", "links")
_LONG_LISTS = (*(("storage", name) for name in _NODES), ("systemd", "units"))
_FIELD_NAMES = """
    _REDACTED advertisement append cex clevis compression contents custom device devices directories discard disks
    dropins enable enabled files filesystems format gecos gid group groups guid hard hash homeDir httpHeaders id
    ignition kernelArguments keyFile label level links luks mask mode mountOptions name needsNetwork noCreateHome
    noLogInit noUserGroup number openOptions options overwrite partitions passwd passwordHash path pin primaryGroup
    raid resize shell shouldExist shouldNotExist sizeMiB source spares sshAuthorizedKeys startMiB storage system
    systemd tang target threshold thumbprint tpm2 typeGuid uid units url user users uuid value verification version
    wipeFilesystem wipePartitionEntry wipeTable wipeVolume
"""
_FIELDS = {name.lower(): name for name in _FIELD_NAMES.split()}


def entries(config: object, *path: str) -> list[Json]:
    return [entry for entry in dig_list(config, *path) if isinstance(entry, dict)]


def spec_version(config: object) -> str:
    return dig_text(config, "ignition", "version")


def pruned(value: Any) -> Any:
    """The value without what is unset: null, "", false, [] or {}. A partition number of 0 too."""
    if isinstance(value, list):
        return [pruned(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: pruned(item) for key, item in value.items()}
    return {key: item for key, item in kept.items() if item or (item == 0 and item is not False and key != "number")}


def _as_parsed(value: Any) -> Any:
    """The config as Go parses it: field names match in any case, and unknown ones are dropped."""
    if isinstance(value, list):
        return [_as_parsed(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {_FIELDS[str(key).lower()]: _as_parsed(item) for key, item in value.items() if str(key).lower() in _FIELDS}


def as_spec3(config: object, *, as_written: bool = False) -> Json:
    """The config in the shape of spec 3.

    In spec 2 a path or unit may repeat, and the controller's conversion keeps the last. A daemon that reads spec 2
    writes them all in turn, so `as_written` lets a unit keep what its repeats leave unset.
    """
    config = _as_parsed(config)
    if not spec_version(config).startswith("2."):
        return dig_map(config)
    converted: Json = pruned(config)
    files = [_file_as_spec3(entry) for entry in entries(converted, "storage", "files")]
    storage = {
        **dig_map(converted, "storage"),
        "files": list({entry["path"]: entry for entry in files}.values()),
        "filesystems": [item for item in entries(converted, "storage", "filesystems") if item.get("name") != "root"],
    }
    for section in ("directories", "links"):
        storage[section] = [_with_clean_path(entry) for entry in entries(converted, "storage", section)]
    users = merge_lists("users", [], entries(converted, "passwd", "users"))
    return {
        **converted,
        "storage": storage,
        "systemd": {"units": _units_as_spec3(entries(config, "systemd", "units"), as_written)},
        "passwd": {**dig_map(converted, "passwd"), "users": users},
    }


def _without(entry: Json, *keys: str) -> Json:
    return {key: value for key, value in entry.items() if key not in keys}


def _with_clean_path(entry: Json) -> Json:
    return {**entry, "path": posixpath.normpath("/" + dig_text(entry, "path").lstrip("/"))}


def _file_as_spec3(entry: Json) -> Json:
    entry = _with_clean_path(entry)
    if entry.get("append"):
        return {**_without(entry, "contents"), "append": [entry.get("contents")]}
    return {**entry, "contents": entry.get("contents") or {"source": ""}}


def _units_as_spec3(units: list[Json], inherit: bool) -> list[Json]:
    by_name: dict[str, Json] = {}
    for unit in units:
        name = dig_text(unit, "name")
        earlier = by_name.get(name, {})
        dropins = [*entries(earlier, "dropins"), *entries(unit, "dropins")]
        enabled = True if unit.get("enable") and unit.get("enabled") is None else unit.get("enabled")
        by_name[name] = {
            **(earlier if inherit else {}),
            **_without(pruned(unit), "enable"),
            **({} if enabled is None else {"enabled": enabled}),
            "dropins": list({dig_text(dropin, "name"): pruned(dropin) for dropin in dropins}.values()),
        }
    return list(by_name.values())


def append_all(configs: Iterable[object]) -> Json:
    """Combines configs as spec 2 does, which has no merge: the lists are joined."""
    joined: Json = {"ignition": {"version": "2.2.0"}}
    for config in configs:
        for section in ("passwd", "storage", "systemd", "networkd"):
            for name in dig_map(config, section):
                joined.setdefault(section, {}).setdefault(name, []).extend(entries(config, section, name))
    return joined


def merge_all(configs: Iterable[object]) -> Json:
    """Merges configs as spec 3 does, field by field: what a later entry leaves unset, it inherits."""
    return {**_merged(list(map(as_spec3, configs))), "ignition": {"version": "3.1.0"}}


def _merged(configs: list[Json]) -> Json:
    """Each path's and each unit's entries are merged apart, so that the time grows only with their number."""
    merged: Json = {}
    lists: dict[tuple[str, str], dict[str, Any]] = {}
    for config in configs:
        retyped = {dig_text(entry, "path"): name for name in _NODES for entry in entries(config, "storage", name)}
        for path, name in ((path, name) for path, section in retyped.items() for name in _NODES if name != section):
            # A later config gives the path another type: file, directory or link.
            lists.get(("storage", name), {}).pop(path, None)
        rest = dict(config)
        for section, name in _LONG_LISTS:
            if isinstance(dig(config, section, name), list):
                _merge_into(lists.setdefault((section, name), {}), name, config[section][name])
                rest[section] = {**rest[section], name: []}
        merged = _merge({**merged, "storage": {name: [] for name in _NODES} | dig_map(merged, "storage")}, rest)
    for (section, name), items in lists.items():
        merged[section] = {**dig_map(merged, section), name: list(items.values())}
    return merged


def _merge(parent: Json, child: Json) -> Json:
    merged = dict(parent)
    for key, value in child.items():
        if key == "contents" and isinstance(value, dict) and (value.get("source") is not None or "_REDACTED" in value):
            merged[key] = value
        elif isinstance(value, dict):
            merged[key] = _merge(dig_map(parent, key), value)
        elif isinstance(value, list):
            merged[key] = merge_lists(key, dig_list(parent, key), value)
        elif value is not None:
            merged[key] = value
    return merged


def merge_lists(name: str, parent: list[Any], child: list[Any]) -> list[Any]:
    if name in ("append", "options"):
        return [*parent, *child]
    merged: dict[str, Any] = {}
    _merge_into(merged, name, [*parent, *child])
    return list(merged.values())


def _merge_into(merged: dict[str, Any], name: str, items: list[Any]) -> None:
    for item in items:
        key = dig_text(item, _KEYS.get(name, "")) or repr(item)
        earlier = merged.get(key)
        merged[key] = _merge(earlier, item) if isinstance(earlier, dict) and isinstance(item, dict) else item

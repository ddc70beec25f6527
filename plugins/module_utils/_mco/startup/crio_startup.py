"""What CRI-O refuses in its files when it starts. The rules for registries are those of containers/image."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache

from ..._kube.objects import Json
from ..generators.registry_files import HOST, NO_LOCATION, REGISTRIES_CONF, SEARCH_KEY
from ..generators.runtime_files import CRIO_CONF, STORAGE_CONF
from .go_toml import TomlError, field, read_toml

_REGISTRY_FILE = re.compile(rf"{re.escape(REGISTRIES_CONF)}(\.d/[^/]*\.conf)?")
_SCHEMES = ("http://", "https://")
_ENDPOINT = {"location": str, "insecure": bool, "pull-from-mirror": str}
_V1_LISTS = ("search", "insecure", "block")
# A dict stands for a table, and a list for an array of its one item. Other keys are ignored.
_TYPES = {
    "registry": [{**_ENDPOINT, "prefix": str, "blocked": bool, "mirror-by-digest-only": bool, "mirror": [_ENDPOINT]}],
    SEARCH_KEY: [str],
    "credential-helpers": [str],
    "short-name-mode": str,
    "registries": {name: {"registries": [str]} for name in _V1_LISTS},
}
# The settings that people change. Of a Go struct's other fields, a wrong type is as fatal.
_CRIO_TYPES = {
    "crio": {
        **dict.fromkeys(("root", "runroot", "storage_driver", "log_dir"), str),
        "storage_option": [str],
        "runtime": {
            **dict.fromkeys(("pids_limit", "log_size_max", "ctr_stop_timeout"), int),
            **dict.fromkeys(("selinux", "read_only", "drop_infra_ctr", "device_ownership_from_security_context"), bool),
            **dict.fromkeys(("log_level", "default_runtime", "cgroup_manager", "conmon_cgroup"), str),
            **dict.fromkeys(("infra_ctr_cpuset", "seccomp_profile", "apparmor_profile"), str),
            **{name: [str] for name in ("default_ulimits", "default_capabilities", "default_sysctls", "default_env")},
            **{name: [str] for name in ("hooks_dir", "allowed_devices", "additional_devices")},
        },
        "image": {
            **dict.fromkeys(("pause_image", "pause_image_auth_file", "global_auth_file", "signature_policy"), str),
            **{name: [str] for name in ("pinned_images", "insecure_registries")},
        },
        "network": {"network_dir": str, "plugin_dirs": [str]},
        "metrics": {"enable_metrics": bool, "metrics_port": int, "metrics_collectors": [str]},
    }
}
_STORAGE_TYPES = {
    "storage": {
        **dict.fromkeys(("driver", "runroot", "graphroot", "imagestore"), str),
        "options": {"additionalimagestores": [str], "size": str, "overlay": {"size": str, "mountopt": str}},
    }
}
_LOG_LEVELS = ("panic", "fatal", "error", "warn", "warning", "info", "debug", "trace")
_TYPE_NAMES = {int: "a whole number", str: "a string", bool: "true or false", list: "an array", dict: "a table"}

# The entry or key at fault, and what the file has.
_Faults = Iterator[tuple[str, str]]


def is_registry_file(path: str) -> bool:
    return bool(_REGISTRY_FILE.fullmatch(path))


def is_read_by_crio(path: str) -> bool:
    """Whether CRI-O reads the file. Under crio.conf.d it reads every one, whatever its name or depth."""
    return is_registry_file(path) or path in (CRIO_CONF, STORAGE_CONF) or path.startswith(f"{CRIO_CONF}.d/")


@lru_cache(maxsize=256)
def crio_faults(path: str, data: bytes) -> dict[str, str]:
    """By the entry at fault, what the file has that stops CRI-O. A file that does not parse is one entry."""
    try:
        document = read_toml(data.decode())
    except UnicodeDecodeError:
        return {hashlib.sha256(data).hexdigest(): "bytes that are not UTF-8"}
    except TomlError as error:
        return {hashlib.sha256(data).hexdigest(): str(error)}
    if path == STORAGE_CONF:
        return dict(_wrong_types(document, _STORAGE_TYPES, ""))
    if not is_registry_file(path):
        return dict(_wrong_types(document, _CRIO_TYPES, "")) or dict(_runtime_faults(document))
    return dict(_wrong_types(document, _TYPES, "")) or dict(_registry_faults(document, path != REGISTRIES_CONF))


def _wrong_types(value: object, shape: object, key: str) -> _Faults:
    wanted = shape if isinstance(shape, type) else type(shape)
    if not isinstance(value, wanted) or (wanted is int and isinstance(value, bool)):
        yield key, f"a value of {key} that is not {_TYPE_NAMES[wanted]}"
    elif isinstance(shape, list) and isinstance(value, list):
        for item in value:
            yield from _wrong_types(item, shape[0], key)
    elif isinstance(shape, dict) and isinstance(value, dict):
        for name, item in value.items():
            if name.lower() in shape:
                yield from _wrong_types(item, shape[name.lower()], f"{key}.{name.lower()}".lstrip("."))


def _runtime_faults(document: Json) -> _Faults:
    level = field(field(field(document, "crio"), "runtime"), "log_level")
    if level is not None and level.lower() not in _LOG_LEVELS:
        yield "log_level", "a log_level that is not one of fatal, error, warn, info, debug and trace"


def _registry_faults(document: Json, is_drop_in: bool) -> _Faults:
    tables, search = field(document, "registry") or [], field(document, SEARCH_KEY) or []
    old = {name: field(field(field(document, "registries"), name), "registries") or [] for name in _V1_LISTS}
    if any(old.values()):
        if is_drop_in or tables or search:
            yield "registries", "[registries.*] tables, which are allowed only alone and in registries.conf itself"
        tables, search = [{"location": name} for name in (*old["insecure"], *old["block"])], old["search"]
    for name in search:
        if not HOST.fullmatch(name):
            yield name, "a search registry that is not a bare host"
    flags: dict[str, tuple[bool, bool]] = {}
    for table in tables:
        yield from _table_faults(table)
        name = field(table, "location") or field(table, "prefix") or ""
        stated = bool(field(table, "insecure")), bool(field(table, "blocked"))
        if name and flags.setdefault(name.rstrip("/"), stated) != stated:
            yield name, "one registry twice, with different values of insecure or blocked"
    if field(document, "short-name-mode") not in (None, "", "disabled", "enforcing", "permissive"):
        yield "short-name-mode", "a short-name-mode that is not enforcing, permissive or disabled"
    yield from _alias_faults(field(document, "aliases"))


def _table_faults(table: Json) -> _Faults:
    prefix, location = field(table, "prefix") or "", field(table, "location") or ""
    scope, mirrors = prefix or location, field(table, "mirror") or []
    if not location.rstrip("/") and not prefix.startswith("*."):
        yield scope, NO_LOCATION
    if scope.startswith("*.") and set(scope.rstrip("/")) & set("/@:"):
        yield scope, "a wildcard with a port or a path"
    if field(table, "pull-from-mirror"):
        yield scope, "pull-from-mirror outside a mirror"
    for name in (prefix, location):
        if name.rstrip("/").startswith(_SCHEMES):
            yield name, "a registry with a URL for its location"
    for mirror in mirrors:
        name, mode = field(mirror, "location") or "", field(mirror, "pull-from-mirror")
        if not name.rstrip("/"):
            yield name, NO_LOCATION
        elif name.rstrip("/").startswith(_SCHEMES):
            yield name, "a registry with a URL for its location"
        elif mode and field(table, "mirror-by-digest-only"):
            yield name, "both mirror-by-digest-only and pull-from-mirror for one mirror"
        elif mode and mode not in ("all", "digest-only", "tag-only"):
            yield name, "a pull-from-mirror that is not all, digest-only or tag-only"


def _alias_faults(aliases: object) -> _Faults:
    for name, full in aliases.items() if isinstance(aliases, dict) else ():
        if _has_registry(name) or _has_tag_or_digest(name):
            yield name, "an alias whose short name has a registry, a tag or a digest"
        elif full != "" and (not isinstance(full, str) or not _has_registry(full) or _has_tag_or_digest(full)):
            yield name, "an alias for something other than a registry's repository"


def _has_registry(image: str) -> bool:
    host, slash, _ = image.partition("/")
    return bool(slash) and (host == "localhost" or "." in host or ":" in host)


def _has_tag_or_digest(image: str) -> bool:
    return ":" in image.rpartition("/")[2]

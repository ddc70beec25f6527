"""The files that the controller makes of a ContainerRuntimeConfig, and the settings that can be read from them."""

from __future__ import annotations

import re
from typing import Any

from ..._kube.objects import dig_text
from ..machine_configs import MachineConfig
from ..releases import Behaviour
from ..snapshot import Snapshot
from ..startup.go_toml import TomlError, field, read_toml, toml_value
from .settings import Key, Settings, canonical, quantity, same_value, shown

SECTION = "containerRuntimeConfig"
STORAGE_CONF = "/etc/containers/storage.conf"
CRIO_CONF = "/etc/crio/crio.conf"
_DROPIN = "/etc/crio/crio.conf.d/01-ctrcfg-"

# Each setting, and its name in TOML.
SETTINGS = {
    "pidsLimit": "pids_limit",
    "logLevel": "log_level",
    "logSizeMax": "log_size_max",
    "defaultRuntime": "default_runtime",
    "overlaySize": "size",
    "additionalImageStores": "additionalimagestores",
    "additionalLayerStores": "additionallayerstores",
    "additionalArtifactStores": "additional_artifact_stores",
}
_IN_STORAGE_CONF = ("overlaySize", "additionalImageStores", "additionalLayerStores")
# Lists of {path: ...}, each with what the controller appends to a path.
_STORES = {"additionalImageStores": "", "additionalLayerStores": ":ref", "additionalArtifactStores": ""}
_STORE_PATH = re.compile(r"(?!.*//)/[a-zA-Z0-9/._-]+")
_LOG_LEVELS = ("fatal", "panic", "error", "warn", "info", "debug", "trace")


def file_of(snapshot: Snapshot, key: Key) -> str:
    """The file that carries a setting. Up to 4.4 CRI-O's settings share one."""
    if key[-1] in _IN_STORAGE_CONF:
        return STORAGE_CONF
    return _DROPIN + key[-1] if snapshot.has(Behaviour.CRIO_DROPINS) else CRIO_CONF


def read(config: MachineConfig) -> Settings:
    """What a MachineConfig's files set, in the terms of a ContainerRuntimeConfig's spec."""
    found: Settings = {}
    for path in (STORAGE_CONF, CRIO_CONF, *(_DROPIN + name for name in SETTINGS)):
        found.update(_read_file(path, config.text_of(path) or ""))
    return found


def contains(found: Settings, key: Key, value: Any) -> bool:
    """Whether the files that `found` was read from carry this setting."""
    return same_value(key, found[key], value) if key in found else value == 0


def write(snapshot: Snapshot, pool: str, settings: Settings) -> dict[str, str]:
    """The files for these settings. Only the drop-ins have the controller's very bytes."""
    files: dict[str, str] = {}
    for key, value in sorted(settings.items()):
        if key[-1] in SETTINGS:
            path = file_of(snapshot, key)
            header = "[storage.options]\n" if path == STORAGE_CONF else "[crio]\n  [crio.runtime]\n"
            written = _as_written(key[-1], value)
            files[path] = f"{files.get(path, header)}    {SETTINGS[key[-1]]} = {toml_value(written)}\n"
    return files


def _as_written(name: str, value: Any) -> Any:
    if name in _STORES and isinstance(value, list):
        return [dig_text(store, "path") + _STORES[name] for store in value]
    return int(quantity(value) or 0) if name == "logSizeMax" else value


def _as_stated(name: str, value: Any) -> Any:
    """The inverse. None for what is no value of this setting."""
    if name in _STORES:
        paths = value if isinstance(value, list) else []
        return [{"path": str(path).removesuffix(_STORES[name])} for path in paths] or None
    if not isinstance(value, (str, int)) or value == "":
        return None
    return str(value) if name == "logSizeMax" else value


def _are_stores(value: Any) -> bool:
    return isinstance(value, list) and all(_STORE_PATH.fullmatch(dig_text(store, "path")) for store in value)


def meaning(path: str, text: str) -> object:
    """A value that is equal for two texts of a file that stand for the same settings."""
    return {key: canonical(key, value) for key, value in _read_file(path, text).items()}


def recover(snapshot: Snapshot, config: MachineConfig, pool: str, outdated: bool) -> Settings | None:
    """The settings that a generated config was made of. None where its files cannot be read."""
    if any(file.data is None for file in config.files.values()):
        return None
    template = snapshot.body_of(f"01-{'master' if pool == 'master' else 'worker'}-container-runtime")
    base = read(template) if template and CRIO_CONF in config.files else {}
    return {key: value for key, value in read(config).items() if key not in base or base[key] != value}


def invalid_reason(snapshot: Snapshot, settings: Settings) -> str:
    """Why the controller would refuse these settings, or ""."""
    valid = {
        "pidsLimit": lambda value: isinstance(value, int) and (value == 0 or value >= 20),
        "logSizeMax": lambda value: not 0 < (quantity(value) or 0) <= 8192,
        "overlaySize": lambda value: (quantity(value) or 0) >= 0,
        "logLevel": lambda value: value in _LOG_LEVELS,
        "defaultRuntime": lambda value: value in ("runc", "crun"),
        **dict.fromkeys(_STORES, _are_stores),
    }
    wrong = [key for key, value in sorted(settings.items()) if key[-1] in valid and not valid[key[-1]](value)]
    return f"invalid {wrong[0][-1]} {shown(settings[wrong[0]])}" if wrong else ""


def _read_file(path: str, text: str) -> Settings:
    try:
        document = read_toml(text)
    except TomlError:
        return {}
    if path == STORAGE_CONF:
        options = field(field(document, "storage"), "options")
        values = {name: field(options, SETTINGS[name]) for name in _IN_STORAGE_CONF}
        values["overlaySize"] = values["overlaySize"] or field(field(options, "overlay"), "size")
    else:
        runtime = field(field(document, "crio"), "runtime")
        values = {name: field(runtime, SETTINGS[name]) for name in SETTINGS if name not in _IN_STORAGE_CONF}
    found = {(SECTION, name): _as_stated(name, value) for name, value in values.items()}
    return {key: value for key, value in found.items() if value is not None}

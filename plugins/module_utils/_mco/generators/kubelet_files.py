"""The files that the controller makes of a KubeletConfig, and the settings that can be read back from them."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..._kube.objects import Json, dig_map, dig_text
from ..machine_configs import MachineConfig
from ..releases import FORMER_KUBELET_DEFAULTS, Behaviour
from ..snapshot import Snapshot
from .kubelet_checks import AUTO_SIZING, LOG_LEVEL, SECTION, forbidden_fields
from .reserved_cgroup import cgroup_mismatch, merged_with_defaults
from .settings import RESOLV_CONF, TLS_PROFILE, Key, Settings, canonical, nest, same_value, stated

KUBELET_CONF = "/etc/kubernetes/kubelet.conf"
SIZING_ENV = "/etc/node-sizing-enabled.env"
LOG_DROPIN = "/etc/systemd/system/kubelet.service.d/20-logging.conf"

_PROTECT_KERNEL: Key = (SECTION, "protectKernelDefaults")
TLS_VERSION: Key = (SECTION, "tlsMinVersion")
_TLS_CIPHERS: Key = (SECTION, "tlsCipherSuites")
_TLS_VERSIONS = {"Old": "VersionTLS10", "Intermediate": "VersionTLS12", "Modern": "VersionTLS13"}

# Each reservation's variable in the sizing file, and its default.
_RESERVED: dict[Key, tuple[str, str]] = {
    (SECTION, "systemReserved", "memory"): ("SYSTEM_RESERVED_MEMORY", "1Gi"),
    (SECTION, "systemReserved", "cpu"): ("SYSTEM_RESERVED_CPU", "500m"),
    (SECTION, "systemReserved", "ephemeral-storage"): ("SYSTEM_RESERVED_ES", "1Gi"),
}


def file_of(snapshot: Snapshot, key: Key) -> str:
    """The file that carries a setting. Configs shadow each other file by file."""
    if key == LOG_LEVEL:
        return LOG_DROPIN
    sized = Behaviour.EPHEMERAL_STORAGE_IN_SIZING_FILE if key[-1] == "ephemeral-storage" else Behaviour.NODE_SIZING_FILE
    return SIZING_ENV if key == AUTO_SIZING or (key in _RESERVED and snapshot.has(sized)) else KUBELET_CONF


def read(config: MachineConfig) -> Settings:
    """What a MachineConfig's files set, defaults included, in the terms of a KubeletConfig's spec."""
    found = {**read_sizing(config.text_of(SIZING_ENV) or ""), **_read_conf(config.text_of(KUBELET_CONF) or "")}
    level = re.search(r"KUBELET_LOG_LEVEL=(\d{1,3})", config.text_of(LOG_DROPIN) or "")
    return {**found, LOG_LEVEL: int(level[1])} if level else found


def contains(found: Settings, key: Key, value: Any) -> bool:
    """Whether the files that `found` was read from carry this setting."""
    if key == TLS_PROFILE:
        return found.get(TLS_VERSION) == _tls_version(value)
    if key not in found:
        return value in (False, 0, "")
    return same_value(key, found[key], value)


def write(snapshot: Snapshot, pool: str, settings: Settings) -> dict[str, str]:
    """The files for these settings. kubelet.conf has the right meaning, but not the controller's very bytes."""
    by_file: dict[str, Settings] = {KUBELET_CONF: {}}
    for key, value in settings.items():
        by_file.setdefault(file_of(snapshot, key), {})[key] = value
    if settings.get(RESOLV_CONF) == "" and not snapshot.has(Behaviour.EMPTY_RESOLV_CONF_KEPT):
        del by_file[KUBELET_CONF][RESOLV_CONF]
    files = {KUBELET_CONF: _write_conf(snapshot, defaults(snapshot, pool), by_file[KUBELET_CONF])}
    if SIZING_ENV in by_file and snapshot.has(Behaviour.NODE_SIZING_FILE):
        files[SIZING_ENV] = _write_sizing(snapshot, by_file[SIZING_ENV])
    if LOG_DROPIN in by_file and snapshot.has(Behaviour.KUBELET_LOG_LEVEL):
        files[LOG_DROPIN] = f'[Service]\nEnvironment="KUBELET_LOG_LEVEL={settings[LOG_LEVEL]}"\n'
    return files


def pool_refusal(snapshot: Snapshot, pool: str, settings: Settings) -> str:
    """Why the controller would refuse these settings once it has merged them with the pool's defaults, or ""."""
    if not snapshot.release or not snapshot.has(Behaviour.RESERVED_CGROUP_MANAGED):
        return ""
    return cgroup_mismatch(settings) or cgroup_mismatch(merged_with_defaults(defaults(snapshot, pool), settings))


def meaning(path: str, text: str) -> object:
    """A value that is equal for two texts of a file that stand for the same settings."""
    return {key: canonical(key, value) for key, value in _read_conf(text).items()} if path == KUBELET_CONF else text


def defaults(snapshot: Snapshot, pool: str) -> Settings:
    """What the running controller puts in kubelet.conf before any KubeletConfig."""
    role = pool if pool in ("master", "arbiter") else "worker"
    template = snapshot.body_of(f"01-{role}-kubelet") or snapshot.body_of(f"00-{role}")
    if template is None:
        return {}
    # This one adds the worker latency profile and the feature gates.
    tuned = snapshot.body_of(f"97-{pool}-generated-kubelet") or snapshot.body_of(f"98-{pool}-generated-kubelet")
    current = tuned and tuned.controller_hash == template.controller_hash and tuned.text_of(KUBELET_CONF)
    return _read_conf(current or template.text_of(KUBELET_CONF) or "")


def recover(snapshot: Snapshot, config: MachineConfig, pool: str, outdated: bool) -> Settings | None:
    """The settings that a generated config was made of. None where its files or the defaults cannot be read."""
    base, conf = defaults(snapshot, pool), _read_conf(config.text_of(KUBELET_CONF) or "")
    unreadable = any(file.data is None for file in config.files.values())
    if unreadable or (KUBELET_CONF in config.files and not (base and conf)):
        return None
    known = [base, *(_former_defaults(snapshot, config) if outdated else [])]
    if SIZING_ENV in config.files:
        known.append({key: default for key, (variable, default) in _RESERVED.items()})
    found = {
        key: value
        for key, value in read(config).items()
        if key[-1] not in ("kind", "apiVersion")
        and not (key[0] == SECTION and key[1] in forbidden_fields(snapshot))
        and not any(key in default and same_value(key, value, default[key]) for default in known)
    }
    if any(key in found for key in _RESERVED) and found.get(AUTO_SIZING) is False:
        del found[AUTO_SIZING]
    # False is never written, so it shows only as the absence of a default that is true.
    had_default = not outdated or snapshot.has(Behaviour.EARLIER_RELEASES_PROTECT_KERNEL)
    if conf and base.get(_PROTECT_KERNEL) and had_default and _PROTECT_KERNEL not in conf:
        found[_PROTECT_KERNEL] = False
    return found


def _former_defaults(snapshot: Snapshot, config: MachineConfig) -> list[Settings]:
    """Earlier releases' defaults: the known ones, and what the config's own controller wrote for a plain pool."""
    table = FORMER_KUBELET_DEFAULTS.items()
    former = [{(SECTION, *key): value for key, (value, span) in table if not span.covers(snapshot.release)}]
    for other in snapshot.machine_configs.values():
        same_build = other.has_body and other.controller_hash == config.controller_hash
        text = other.text_of(KUBELET_CONF) if same_build else None
        if text and (is_template_conf(text) or other.name.startswith(("97-", "98-"))):
            former.append(_read_conf(text))
    return former


def is_template_conf(text: str) -> bool:
    """Whether a kubelet.conf is the template's. Only that starts with the kind: the others are JSON or sorted YAML."""
    return text.startswith("kind:")


def _read_conf(text: str) -> Settings:
    return dict(_parse_conf(text))


@lru_cache(maxsize=64)
def load_conf(text: str) -> Json | None:
    """The object in a kubelet.conf, or None where it holds none. Callers must not change it."""
    import yaml

    for load in (json.loads, yaml.safe_load):
        with suppress(ValueError, RecursionError, yaml.YAMLError):
            document = load(text)
            return document if isinstance(document, dict) else None
    return None


@lru_cache(maxsize=64)
def _parse_conf(text: str) -> Settings:
    document = load_conf(text) or {}
    # Feature gates follow the cluster, never a KubeletConfig.
    return stated({SECTION: {name: value for name, value in document.items() if name != "featureGates"}})


def _write_conf(snapshot: Snapshot, base: Settings, settings: Settings) -> str:
    profile = settings.get(TLS_PROFILE)
    if profile is not None and not _is_default_profile(snapshot, base, profile):
        base = {**base, TLS_VERSION: _tls_version(profile), _TLS_CIPHERS: [canonical(TLS_PROFILE, profile)]}
    own = {key: value for key, value in settings.items() if key[0] == SECTION}
    merged = merged_with_defaults(base, own) if snapshot.has(Behaviour.RESERVED_CGROUP_MANAGED) else {**base, **own}
    if not merged.get(_PROTECT_KERNEL):
        merged.pop(_PROTECT_KERNEL, None)
    document: Json = nest(merged).get(SECTION, {})
    return json.dumps(document, indent=2, sort_keys=True, default=str) + "\n"


def _is_default_profile(snapshot: Snapshot, base: Settings, profile: Any) -> bool:
    """Whether the kubelet has this TLS profile already without a KubeletConfig."""
    server = snapshot.api_server if snapshot.has(Behaviour.KUBELET_TLS_FOLLOWS_API_SERVER) else None
    if server:
        return _profile_key(profile) == _profile_key(server.spec.get(TLS_PROFILE[0]))
    # Of the named profiles, each has a version of its own. A custom one of the cluster's cannot be told from them.
    named = dig_text(profile, "type") != "Custom"
    return named and _tls_version(profile) == base.get(TLS_VERSION, _TLS_VERSIONS["Intermediate"])


def _profile_key(profile: Any) -> object:
    name = dig_text(profile, "type") or "Intermediate"
    return dig_map(profile, "custom") if name == "Custom" else name


def _tls_version(profile: Any) -> str:
    return dig_text(profile, "custom", "minTLSVersion") or _TLS_VERSIONS.get(dig_text(profile, "type"), "VersionTLS12")


def read_sizing(text: str) -> Settings:
    variables = dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))
    if not variables:
        return {}
    if variables.get("NODE_SIZING_ENABLED") == "true":
        return {AUTO_SIZING: True}
    reserved = {key: variables[variable] for key, (variable, default) in _RESERVED.items() if variable in variables}
    return {AUTO_SIZING: False, **reserved}


def _write_sizing(snapshot: Snapshot, settings: Settings) -> str:
    lines = [f"NODE_SIZING_ENABLED={'true' if settings.get(AUTO_SIZING) else 'false'}"]
    for key, (variable, default) in _RESERVED.items():
        if file_of(snapshot, key) == SIZING_ENV:
            lines.append(f"{variable}={settings.get(key, default)}")
    return "\n".join(lines) + "\n"

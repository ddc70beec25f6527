"""Reads and writes registries.conf and policy.json, as far as the controller uses them."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

from ..._kube.objects import Json, dig_list, dig_map, dig_text
from ..startup.go_toml import TomlError, field, read_toml, toml_value

REGISTRIES_CONF = "/etc/containers/registries.conf"
POLICY_JSON = "/etc/containers/policy.json"
SEARCH_CONF = "/etc/containers/registries.conf.d/01-image-searchRegistries.conf"
NAMESPACE_POLICIES = "/etc/crio/policies"
SIGSTORE_YAML = "/etc/containers/registries.d/sigstore-registries.yaml"
ACCEPT, REJECT, SIGNED = "insecureAcceptAnything", "reject", "sigstoreSigned"
NO_LOCATION = "a registry with no location"
DOMAIN = r"[A-Za-z0-9]+(?:(?:-+|\.)[A-Za-z0-9]+)*"
HOST = re.compile(rf"{DOMAIN}(?::[0-9]+)?/*")
SEARCH_KEY = "unqualified-search-registries"


class Mirror(NamedTuple):
    location: str
    by_digest: bool


class Registry(NamedTuple):
    """One [[registry]] table. Its scope is its prefix, or else its location."""

    scope: str
    insecure: bool = False
    blocked: bool = False
    mirrors: tuple[Mirror, ...] = ()


class RegistriesConf(NamedTuple):
    search: tuple[str, ...]
    registries: tuple[Registry, ...]


class Policy(NamedTuple):
    default: str
    scopes: dict[str, str]


def covers(scope: str, repository: str) -> bool:
    """Whether a list entry takes in a registry or repository."""
    if scope.startswith("*."):
        return re.split("[:/]", repository)[0].endswith(scope[1:])
    return repository == scope or repository.startswith(scope + "/")


def fault_of(entry: str) -> str:
    if not entry.strip():
        return "is empty"
    if any(sign in entry for sign in ("$", "{{", "`")):
        return "is an unexpanded variable"
    if "://" in entry:
        return "is a URL"
    if entry != entry.strip():
        return "has spaces around it"
    if re.search(r"[\s,\"']", entry):
        return "is not one registry"
    return "has a misplaced wildcard" if is_refused(entry) else ""


def search_fault_of(entry: str) -> str:
    return fault_of(entry) or ("" if HOST.fullmatch(entry) else "is not a bare host")


def is_refused(entry: str) -> bool:
    """Whether the entry is empty or has a misplaced wildcard, which is all that the controller itself checks for."""
    return not entry or ("*" in entry and not (entry.startswith("*.") and not set(entry[2:]) & set("/@:*")))


@lru_cache(maxsize=32)
def parse_conf(text: str) -> RegistriesConf:
    """What the file says. One that is not TOML says nothing: `crio_startup` tells what is wrong with it."""
    try:
        document = read_toml(text)
    except TomlError:
        return RegistriesConf((), ())
    search = tuple(map(str, _array(document, SEARCH_KEY)))
    return RegistriesConf(search, tuple(map(_parse_registry, _array(document, "registry"))))


def _array(table: object, key: str) -> list[Any]:
    value = field(table, key)
    return value if isinstance(value, list) else []


def _parse_registry(table: object) -> Registry:
    all_by_digest = field(table, "mirror-by-digest-only") is True
    return Registry(
        str(field(table, "prefix") or field(table, "location") or ""),
        field(table, "insecure") is True,
        field(table, "blocked") is True,
        tuple(
            Mirror(
                str(field(item, "location") or ""), all_by_digest or field(item, "pull-from-mirror") == "digest-only"
            )
            for item in _array(table, "mirror")
        ),
    )


def write_conf(conf: RegistriesConf) -> str:
    lines = [f"{SEARCH_KEY} = {toml_value(list(conf.search))}"]
    for registry in conf.registries:
        key = "prefix" if registry.scope.startswith("*.") else "location"
        # The controller writes the empty prefix too, and in a large mirror set those lines count towards etcd's limit.
        lines += ["", "[[registry]]", *(['  prefix = ""'] if key == "location" else [])]
        lines += [f"  {key} = {toml_value(registry.scope)}"] if registry.scope else []
        lines += [f"  {flag} = true" for flag in ("insecure", "blocked") if getattr(registry, flag)]
        for mirror in registry.mirrors:
            lines += ["", "  [[registry.mirror]]", f"    location = {toml_value(mirror.location)}"]
            lines.append(f'    pull-from-mirror = "{"digest" if mirror.by_digest else "tag"}-only"')
    return "\n".join(lines) + "\n"


def locations(conf: RegistriesConf) -> list[str]:
    return [name for item in conf.registries for name in (item.scope, *(mirror.location for mirror in item.mirrors))]


def parse_policy(text: str) -> Policy | None:
    try:
        policy = json.loads(text)
    except (ValueError, RecursionError):
        return None
    scopes = dig_map(policy, "transports", "docker")
    return Policy(_verdict(policy, "default"), {scope: _verdict(scopes, scope) for scope in scopes})


def _verdict(holder: Json, key: str) -> str:
    """The type of the requirement that decides. All must be met, so accepting anything decides only alone."""
    types = [dig_text(requirement, "type") for requirement in dig_list(holder, key)]
    return next((name for name in types if name != ACCEPT), ACCEPT if types else "")

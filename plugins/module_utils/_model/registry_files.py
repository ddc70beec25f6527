"""Reads and writes registries.conf and policy.json, as far as the controller uses them."""

from __future__ import annotations

import json
import re
from itertools import takewhile
from typing import NamedTuple

from .objects import Json, dig_list, dig_map, dig_text

REGISTRIES_CONF = "/etc/containers/registries.conf"
POLICY_JSON = "/etc/containers/policy.json"
SEARCH_CONF = "/etc/containers/registries.conf.d/01-image-searchRegistries.conf"
ACCEPT, REJECT = "insecureAcceptAnything", "reject"
NO_LOCATION = "a registry with no location"
DOMAIN = r"[A-Za-z0-9]+(?:(?:-+|\.)[A-Za-z0-9]+)*"

_LOADED_BY_CRIO = re.compile(rf"{re.escape(REGISTRIES_CONF)}(\.d/[^/]*\.conf)?")
_HOST = re.compile(rf"(?:{DOMAIN}|\[[0-9a-fA-F:]+\])(?::[0-9]+)?/*")
# In an array: a string in either kind of quotes, a comment, or the end.
_ARRAY_TOKEN = re.compile(r""""((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|#.*|\]""")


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
    return fault_of(entry) or ("" if _HOST.fullmatch(entry) else "is not a bare host")


def is_refused(entry: str) -> bool:
    """The only entries that the controller itself checks for, from 4.9."""
    return not entry or ("*" in entry and not (entry.startswith("*.") and not set(entry[2:]) & set("/@:*")))


def parse_conf(text: str) -> RegistriesConf:
    """Python 3.9 has no TOML parser; this reads the subset that the controller writes."""
    head, *tables = re.split(r"(?m)^[ \t]*\[\[registry\]\]", text)
    search = re.search(r"(?m)^[ \t]*unqualified-search-registries[ \t]*=[ \t]*\[", head)
    return RegistriesConf(_array(head[search.end() :]) if search else (), tuple(map(_parse_registry, tables)))


def _array(rest: str) -> tuple[str, ...]:
    tokens = takewhile(lambda token: token[0] != "]", _ARRAY_TOKEN.finditer(rest))
    return tuple(token[1] or token[2] or "" for token in tokens if not token[0].startswith("#"))


def _parse_registry(table: str) -> Registry:
    own, *mirrors = map(_settings, re.split(r"(?m)^[ \t]*\[\[registry\.mirror\]\]", table))
    all_by_digest = own.get("mirror-by-digest-only") == "true"
    return Registry(
        own.get("prefix") or own.get("location", ""),
        own.get("insecure") == "true",
        own.get("blocked") == "true",
        tuple(
            Mirror(item.get("location", ""), all_by_digest or item.get("pull-from-mirror") == "digest-only")
            for item in mirrors
        ),
    )


def _settings(table: str) -> dict[str, str]:
    pairs = re.findall(
        r"""(?m)^[ \t]*["']?([\w-]+)["']?[ \t]*=[ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(\w+))""", table
    )
    return {key.lower(): "".join(spellings) for key, *spellings in pairs}


def write_conf(conf: RegistriesConf) -> str:
    lines = [f"unqualified-search-registries = {json.dumps(list(conf.search))}"]
    for registry in conf.registries:
        key = "prefix" if registry.scope.startswith("*.") else "location"
        lines += ["", "[[registry]]", *([f"  {key} = {json.dumps(registry.scope)}"] if registry.scope else [])]
        lines += [f"  {flag} = true" for flag in ("insecure", "blocked") if getattr(registry, flag)]
        for mirror in registry.mirrors:
            lines += ["", "  [[registry.mirror]]", f"    location = {json.dumps(mirror.location)}"]
            lines.append(f'    pull-from-mirror = "{"digest" if mirror.by_digest else "tag"}-only"')
    return "\n".join(lines) + "\n"


def is_loaded_by_crio(path: str) -> bool:
    return bool(_LOADED_BY_CRIO.fullmatch(path))


def fatal_entries(text: str) -> dict[str, str]:
    """The entries of registries.conf, or of a drop-in, with which CRI-O does not start, and what each one is."""
    conf = parse_conf(text)
    faults = {name: "a search registry that is not a bare host" for name in conf.search if not _HOST.fullmatch(name)}
    for name in locations(conf):
        if not name.rstrip("/"):
            faults[name] = NO_LOCATION
        elif name.startswith(("http://", "https://")):
            faults[name] = "a registry with a URL for its location"
    return faults


def locations(conf: RegistriesConf) -> list[str]:
    return [name for item in conf.registries for name in (item.scope, *(mirror.location for mirror in item.mirrors))]


def parse_policy(text: str) -> Policy | None:
    try:
        policy = json.loads(text)
    except (ValueError, RecursionError):
        return None
    scopes = dig_map(policy, "transports", "docker")
    return Policy(_first_type(policy, "default"), {scope: _first_type(scopes, scope) for scope in scopes})


def _first_type(holder: Json, key: str) -> str:
    return next((dig_text(requirement, "type") for requirement in dig_list(holder, key)), "")


def write_policy(policy: Policy) -> str:
    scopes = {scope: [{"type": verdict}] for scope, verdict in sorted(policy.scopes.items())}
    transports = {"atomic": scopes, "docker": scopes, "docker-daemon": {"": [{"type": ACCEPT}]}}
    return json.dumps({"default": [{"type": policy.default}], "transports": transports})

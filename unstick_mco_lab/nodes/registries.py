"""What CRI-O and the daemon make of a registries.conf."""

from __future__ import annotations

import re

try:
    import tomllib
except ImportError:  # Python 3.10, where pytest brings tomli
    import tomli as tomllib


STRINGS = ("prefix", "location", "pull-from-mirror", "short-name-mode")
FLAGS = ("insecure", "blocked", "mirror-by-digest-only")
SEARCH = "unqualified-search-registries"


def syntax_error(content):
    """Why this is not TOML, or None. Go's parser also takes a few repeated keys, which the lab does not."""
    try:
        tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        return f"toml: {error}"
    return None


def fatal_error(content, drop_in=False):
    """Why CRI-O cannot load this file, or None."""
    if error := syntax_error(content):
        return error
    try:
        conf = _decoded(tomllib.loads(content.decode("utf-8-sig")))
    except TypeError as error:
        return f"toml: incompatible types: {error}"
    return next(_complaints(conf, drop_in), None)


def _decoded(table):
    """The table as Go decodes it: keys in any case, and each value of its field's type."""
    if not isinstance(table, dict):
        raise TypeError("expected table")
    table = {key.lower(): value for key, value in table.items()}
    for keys, kind in ((STRINGS, str), (FLAGS, bool), (("registry", "mirror", SEARCH), list)):
        for key in keys:
            if not isinstance(table.get(key, kind()), kind):
                raise TypeError(key)
    if not all(isinstance(entry, str) for entry in table.get(SEARCH, [])):
        raise TypeError(SEARCH)
    return {**table, **{key: [_decoded(item) for item in table.get(key, [])] for key in ("registry", "mirror")}}


def _complaints(conf, drop_in):
    if conf.get("registries") and drop_in:
        yield "registry must be in v2 format but is in v1"
    if conf.get("registries") and (conf["registry"] or conf.get(SEARCH)):
        yield "mixing sysregistry v1/v2 is not supported"
    seen = {}
    for registry in conf["registry"]:
        yield from _registry_complaints(registry)
        name = (registry.get("location") or registry.get("prefix", "")).rstrip("/")
        for flag in ("insecure", "blocked"):
            if seen.setdefault(name, registry).get(flag, False) != registry.get(flag, False):
                yield f"registry '{name}' is defined multiple times with conflicting '{flag}' setting"
    for entry in conf.get(SEARCH, []):
        host, colon, port = entry.rstrip("/").partition(":")
        labels_valid = all(re.fullmatch(r"(?!-)[A-Za-z0-9-]+(?<!-)", label) for label in host.split("."))
        if not labels_valid or (colon and not port.isdigit()):
            yield f'Invalid unqualified-search-registries entry "{entry}"'
    if conf.get("short-name-mode", "") not in ("", "enforcing", "permissive", "disabled"):
        yield "invalid short-name mode"


def _registry_complaints(registry):
    prefix = registry.get("prefix", "").rstrip("/")
    locations = [endpoint.get("location", "").rstrip("/") for endpoint in (registry, *registry["mirror"])]
    if not all(locations[1:] if prefix.startswith("*.") else locations):
        yield "invalid location: cannot be empty"
    for location in (prefix, *locations):
        if location.startswith(("http://", "https://")):
            yield f"invalid location '{location}': URI schemes are not supported"
    if re.match(r"\*\..*[/@:]", prefix or locations[0]):
        yield "Wildcarded prefix should be in the format: *.example.com"
    if registry.get("pull-from-mirror"):
        yield "pull-from-mirror must not be set for a non-mirror registry"
    for mode in filter(None, (mirror.get("pull-from-mirror") for mirror in registry["mirror"])):
        if registry.get("mirror-by-digest-only"):
            yield "cannot set mirror usage mirror-by-digest-only and pull-from-mirror at the same time"
        if mode not in ("all", "digest-only", "tag-only"):
            yield f'unsupported pull-from-mirror value "{mode}"'


def needs_no_drain(old_content, new_content):
    """Whether the change only appends search registries or adds mirrors that serve by digest."""
    try:
        old, new = (tomllib.loads(content.decode()) for content in (old_content, new_content))
    except ValueError:
        return False
    old_search, new_search = (conf.get("unqualified-search-registries", []) for conf in (old, new))
    before, after = _by_scope(old), _by_scope(new)
    return (
        new_search[: len(old_search)] == old_search
        and before.keys() <= after.keys()
        and all(
            _safe_edit(before[scope], entry) if scope in before else _safe_new(entry) for scope, entry in after.items()
        )
    )


def _by_scope(conf):
    return {entry.get("prefix") or entry.get("location", ""): entry for entry in conf.get("registry", [])}


def _mirrors(entry):
    return {mirror.get("location"): mirror.get("pull-from-mirror") for mirror in entry.get("mirror", [])}


def _safe_new(entry):
    modes = set(_mirrors(entry).values())
    return modes == {"digest-only"} if modes else entry.get("mirror-by-digest-only", False)


def _safe_edit(old, new):
    if any((old.get(key) or None) != (new.get(key) or None) for key in ("prefix", "location", "blocked", "insecure")):
        return False
    before, after = _mirrors(old), _mirrors(new)
    return before.keys() <= after.keys() and all(
        mode == "digest-only" or (mode == before[name] if name in before else new.get("mirror-by-digest-only"))
        for name, mode in after.items()
    )

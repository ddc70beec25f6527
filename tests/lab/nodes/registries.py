"""What CRI-O and the daemon make of a registries.conf."""

from __future__ import annotations

import re

try:
    import tomllib
except ImportError:  # Python 3.10, where pytest brings tomli
    import tomli as tomllib


def fatal_error(content):
    """Why CRI-O cannot load this file, or None."""
    try:
        conf = tomllib.loads(content.decode())
    except ValueError as error:
        return f"toml: {error}"
    for registry in conf.get("registry", []):
        location = registry.get("location", "")
        if not location.rstrip("/") and not registry.get("prefix", "").startswith("*."):
            return "invalid location: cannot be empty"
        if location.startswith(("http://", "https://")):
            return f"invalid location '{location}': URI schemes are not supported"
    for entry in conf.get("unqualified-search-registries", []):
        host, colon, port = entry.rstrip("/").partition(":")
        labels_valid = all(re.fullmatch(r"(?!-)[A-Za-z0-9-]+(?<!-)", label) for label in host.split("."))
        if not labels_valid or (colon and not port.isdigit()):
            return f'Invalid unqualified-search-registries entry "{entry}"'
    return None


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

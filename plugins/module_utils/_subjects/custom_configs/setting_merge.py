"""Merges the settings of several owners. Where they disagree, an override decides, else what the nodes run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable, NamedTuple

from ..._base.errors import InputError
from ..._base.text import listing
from ..._kube.objects import Json
from ..._mco.generators import kubelet_checks, runtime_files
from ..._mco.generators.settings import TLS_PROFILE, Key, Settings, canonical, flatten, name_of, nest, shown
from ..._mco.machine_configs import KUBELET

OVERRIDES = "mco_kubelet_overrides"
_BESIDE_SECTION = (kubelet_checks.LOG_LEVEL, kubelet_checks.AUTO_SIZING, TLS_PROFILE)


class Merged(NamedTuple):
    settings: Settings
    # How each disagreement was settled, in words.
    decisions: list[str]
    # The disagreements that nothing settles: each key's value by the name of its author.
    undecided: dict[Key, dict[str, Any]]


def merge_settings(
    written: Mapping[str, Settings], overrides: Settings, running: Callable[[Key, list[Any]], list[Any]]
) -> Merged:
    """Merges the settings of several authors.

    `running` picks from a key's candidates those that the nodes run. An override of None drops the key.
    """
    merged = Merged({}, [], {})
    for key in sorted({key for settings in written.values() for key in settings}):
        if any(key[: len(overridden)] == overridden for overridden in overrides):
            continue
        values = {author: settings[key] for author, settings in sorted(written.items()) if key in settings}
        candidates = list({canonical(key, value): value for value in values.values()}.values())
        chosen = candidates if len(candidates) == 1 else running(key, candidates)
        if len(chosen) != 1:
            merged.undecided[key] = values
            continue
        merged.settings[key] = chosen[0]
        if len(candidates) > 1:
            merged.decisions.append(f"{disagreement(key, values)}: {shown(chosen[0])} is kept, as the nodes run it")
    for key, value in sorted(overrides.items()):
        merged.decisions.append(f"{OVERRIDES} {'drops' if value is None else 'sets'} {name_of(key)}")
        if value is not None:
            merged.settings[key] = value
    return merged


def disagreement(key: Key, values: Mapping[str, Any]) -> str:
    return f"{name_of(key)} is {listing(f'{shown(value)} in {author}' for author, value in values.items())}"


def overrides_for(all_pools: Json, pool: str, subject: str, written: Mapping[str, Settings]) -> Settings:
    """A pool's overrides: nested as in the spec, with or without the section, or named as the plan names them."""
    for name in (name for name, value in all_pools.items() if not isinstance(value or {}, dict)):
        raise InputError(f"{OVERRIDES}: {name} must be a pool and hold a map, as in {{worker: {{maxPods: 300}}}}")
    given = all_pools.get(pool) or {}
    known = {name_of(key): key for settings in written.values() for key in settings}
    keyed = ((_undotted(_full_key(key, value)), value) for key, value in flatten(given).items())
    return {
        known.get(name_of(key), key): value
        for key, value in keyed
        if (key[0] == runtime_files.SECTION) != (subject == KUBELET)
    }


def _full_key(key: Key, value: Any) -> Key:
    if key[0] in (kubelet_checks.SECTION, runtime_files.SECTION):
        return key
    # Both kinds have a logLevel: the kubelet's is a number.
    if key[0] in runtime_files.SETTINGS and (key != kubelet_checks.LOG_LEVEL or isinstance(value, str)):
        return (runtime_files.SECTION, *key)
    return key if key in _BESIDE_SECTION else (kubelet_checks.SECTION, *key)


def _undotted(key: Key) -> Key:
    """Splits a dotted key into its map and the key within it.

    Only a map's own name ends at the first dot: its keys may have dots, as memory.available does.
    """
    name, dot, rest = key[-1].partition(".")
    return (key[0], name, rest) if len(key) == 2 and dot and name in kubelet_checks.MAPS_OF_STRINGS else key


def suggestions(all_pools: Json, pool: str, undecided: Mapping[Key, Mapping[str, Any]]) -> tuple[Json, ...]:
    """Values for the variable: one that sides with each author."""
    found: list[Json] = []
    for author in sorted({author for values in undecided.values() for author in values}):
        choice = {key[1:] or key: values.get(author, values[min(values)]) for key, values in undecided.items()}
        value = {**all_pools, pool: nest({**flatten(all_pools.get(pool) or {}), **choice})}
        if value not in found:
            found.append(value)
    return tuple(found)

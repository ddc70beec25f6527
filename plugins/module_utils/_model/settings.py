"""The settings of a KubeletConfig or ContainerRuntimeConfig, as a flat map that can be compared and merged."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from .objects import Json

Key = tuple[str, ...]
Settings = dict[Key, Any]

# A union: half of one profile and half of another is no profile.
TLS_PROFILE: Key = ("tlsSecurityProfile",)
# The one text that says something when it is empty: pods then get no resolver from the node.
RESOLV_CONF: Key = ("kubeletConfig", "resolvConf")

_SECONDS = {"ms": Fraction(1, 1000), "s": Fraction(1), "m": Fraction(60), "h": Fraction(3600)}
_DURATION_PART = r"(\d{1,12}(?:\.\d{1,9})?)(ms|s|m|h)"
_DURATION_KEY = re.compile(r"(?:Frequency|Period|Timeout|Age|TTL|PeriodCriticalPods)$")
_QUANTITY = re.compile(r"(-?\d{1,20}(?:\.\d{1,9})?)(m|k|[KMGTPE]i|[MGTPE])?")
_QUANTITY_KEYS = ("logSizeMax", "overlaySize")
_POWERS = "KMGTPE"


def flatten(tree: Json, prefix: Key = ()) -> Settings:
    """One entry per leaf. Lists are leaves, and empty maps vanish."""
    flat: Settings = {}
    for name, value in tree.items():
        key = (*prefix, str(name))
        if isinstance(value, dict) and key != TLS_PROFILE:
            flat.update(flatten(value, key))
        else:
            flat[key] = value
    return flat


def nest(flat: Settings) -> Json:
    """The inverse of flatten. Where one key is both a leaf and a map, the map stays."""
    tree: Json = {}
    for key in sorted(flat):
        parent = tree
        for name in key[:-1]:
            if not isinstance(parent.get(name), dict):
                parent[name] = {}
            parent = parent[name]
        parent[key[-1]] = flat[key]
    return tree


def stated(tree: Json) -> Settings:
    """The leaves that say something. Go programs pad what they write with the zero value of each field."""
    return {key: value for key, value in flatten(tree).items() if not _is_padding(key, value)}


def _is_padding(key: Key, value: Any) -> bool:
    if value == "":
        return key != RESOLV_CONF
    if value is None or value in ([], {}):
        return True
    if value == "0s":
        return bool(_DURATION_KEY.search(key[-1]))
    return str(value) == "0" and ("logging" in key or key[-1] in _QUANTITY_KEYS)


def quantity(value: object) -> Fraction | None:
    found = _QUANTITY.fullmatch(str(value))
    if not found:
        return None
    number, unit = Fraction(found[1]), found[2]
    if not unit or unit == "m":
        return number / 1000 if unit else number
    return number * (1024 if unit.endswith("i") else 1000) ** (_POWERS.index(unit[0].upper()) + 1)


def canonical(key: Key, value: Any) -> str:
    """Equal for two values that the controller writes alike, such as 5m and 5m0s."""
    if key[-1] in _QUANTITY_KEYS and quantity(value) is not None:
        return str(quantity(value))
    if isinstance(value, str) and _DURATION_KEY.search(key[-1]) and re.fullmatch(f"(?:{_DURATION_PART})+", value):
        return f"{sum(Fraction(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, value))}s"
    return json.dumps(value, sort_keys=True, default=str)


def same_value(key: Key, one: Any, other: Any) -> bool:
    return canonical(key, one) == canonical(key, other)


def same_settings(one: Settings, other: Settings) -> bool:
    return one.keys() == other.keys() and all(same_value(key, value, other[key]) for key, value in one.items())


def name_of(key: Key) -> str:
    """A key as people call it: maxPods, systemReserved.memory."""
    return ".".join(key[1:] or key)


def shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)


def spelled(settings: Settings, keys: Iterable[Key] | None = None) -> str:
    return ", ".join(f"{name_of(key)}={shown(settings[key])}" for key in sorted(settings if keys is None else keys))

"""The settings of a KubeletConfig or ContainerRuntimeConfig, as a flat map that can be compared and merged."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from ..._kube.objects import Json

Key = tuple[str, ...]
Settings = dict[Key, Any]

# A union: half of one profile and half of another is no profile.
TLS_PROFILE: Key = ("tlsSecurityProfile",)
# The one text that says something when it is empty: pods then get no resolver from the node.
RESOLV_CONF: Key = ("kubeletConfig", "resolvConf")

# Go's time.ParseDuration and Kubernetes' resource.ParseQuantity. The bounds keep the arithmetic small.
_NUMBER = r"(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})"
_NANOSECONDS = {
    "ns": 1,
    **dict.fromkeys(("us", "\u00b5s", "\u03bcs"), 10**3),
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
}
_DURATION_PART = re.compile(rf"({_NUMBER})({'|'.join(_NANOSECONDS)})")
_DURATION = re.compile(rf"[+-]?(?:0|(?:{_DURATION_PART.pattern})+)")
_DURATION_KEY = re.compile(r"(?:Frequency|Period|Timeout|Age|TTL|PeriodCriticalPods)$")
_MULTIPLES = {
    **{unit: Fraction(1000) ** power for power, unit in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{unit}i": Fraction(1024) ** power for power, unit in enumerate("KMGTPE", 1)},
}
_QUANTITY = re.compile(rf"([+-]?{_NUMBER})(?:[eE]([+-]?[0-9]{{1,3}})|({'|'.join(_MULTIPLES)}))")
_QUANTITY_KEYS = ("logSizeMax", "overlaySize")


def flatten(tree: Json, prefix: Key = ()) -> Settings:
    """The tree with one entry per leaf. Lists are leaves, and empty maps vanish."""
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
    """The value of a Kubernetes quantity, such as 8Gi, .5G or 50e6; None for anything else."""
    found = _QUANTITY.fullmatch(str(value))
    if not found:
        return None
    return Fraction(found[1]) * (Fraction(10) ** int(found[2]) if found[2] else _MULTIPLES[found[3]])


def duration_seconds(value: object) -> Fraction | None:
    """The length of a Go duration, such as 1h30m or -.5s; None for what Go refuses."""
    if not isinstance(value, str) or not _DURATION.fullmatch(value):
        return None
    length = sum(int(Fraction(number) * _NANOSECONDS[unit]) for number, unit in _DURATION_PART.findall(value))
    nanoseconds = -length if value.startswith("-") else length
    return Fraction(nanoseconds, 10**9) if -(2**63) <= nanoseconds < 2**63 else None


def canonical(key: Key, value: Any) -> str:
    """A text that is equal for two values that the controller writes alike, such as 5m and 5m0s."""
    if key[-1] in _QUANTITY_KEYS and quantity(value) is not None:
        return str(quantity(value))
    if _DURATION_KEY.search(key[-1]) and duration_seconds(value) is not None:
        return f"{duration_seconds(value)}s"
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

"""Wording shared by findings, plans and screens."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(names: Iterable[object], most: int = 5) -> str:
    """Names in prose: "a, b and c", or "a, b and 7 more"."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def duration(seconds: float) -> str:
    for unit, size, threshold in (("d", 86400, 2), ("h", 3600, 2), ("m", 60, 1)):
        if seconds >= size * threshold:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def short(text: str) -> str:
    """The text with each rendered config's hash cut to six digits."""
    return re.sub(r"\b(rendered-[\w.-]{0,253}?-[0-9a-f]{6})[0-9a-f]{26}\b", r"\1", text)

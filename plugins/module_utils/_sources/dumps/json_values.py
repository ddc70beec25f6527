"""JSON text to values, within limits. Errors give a line number and never quote the text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ..._base.errors import InputError
from .. import limits

TOO_DEEP = f"it is nested more than {limits.DEPTH} levels deep"
TOO_MANY = f"it holds more than {limits.VALUES:,} values"
_SPACE = re.compile(r"\s*")


def load_json(text: str) -> list[Any]:
    """The values that follow one another in the text."""
    if sum(map(text.count, ",[{")) > limits.VALUES:
        raise InputError(TOO_MANY)
    decoder = json.JSONDecoder(parse_constant=str)
    values, position = [], _skip_space(text, 0)
    try:
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
            position = _skip_space(text, position)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError as error:
        raise MalformedText(f"it is not valid JSON at line {getattr(error, 'lineno', 1)}") from None
    for depth, level in enumerate(_levels(values)):
        if level and depth > limits.DEPTH:
            raise InputError(TOO_DEEP)
    return values


class MalformedText(InputError):
    """A syntax error, as opposed to a limit."""


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _levels(values: list[Any]) -> Iterator[list[Any]]:
    """The values, then their children, and so on."""
    while values:
        yield values
        parents = (value for value in values if isinstance(value, (dict, list)))
        values = [child for parent in parents for child in (parent.values() if isinstance(parent, dict) else parent)]

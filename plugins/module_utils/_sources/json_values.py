"""JSON and YAML text to JSON values, within limits. Errors give a line number and never quote the text."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Iterator
from typing import Any

from .._model.errors import InputError
from . import limits

TOO_DEEP = f"it is nested more than {limits.DEPTH} levels deep"
TOO_MANY = f"it holds more than {limits.VALUES:,} values"
_SPACE = re.compile(r"\s*")
_WORDS: dict[str, bool | None] = {
    spelling: value
    for words, value in (("true yes on", True), ("false no off", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,30}|(?P<octal>0o?[0-7]{1,30})|0x[0-9a-fA-F]{1,30})")
_FLOAT = re.compile(r"[-+]?[0-9]{1,30}(?:\.[0-9]{0,30}(?:[eE][-+][0-9]{1,2})?|e[-+][0-9]{1,2})")
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}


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


def load_yaml(text: str) -> list[Any]:
    """The documents, with the values that JSON would give: keys and times are strings."""
    try:
        import yaml
    except ImportError:
        raise InputError("reading YAML needs the Python package PyYAML") from None

    # Only the event parser is used: it is several times faster, and libyaml's composer overflows the C stack.
    try:
        parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
        return _Builder(parser.get_event, yaml.events).documents()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"at line {mark.line + 1}" if mark else "(it holds control characters)"
        hint = " (YAML is indented with spaces, and the file has tabs)" if "\n\t" in text else ""
        raise MalformedText(f"it is not valid YAML {where}{hint}") from None
    except (ValueError, OverflowError):
        raise MalformedText("it is not valid YAML (it holds an impossible character)") from None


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


def _plain_scalar(text: str) -> Any:
    if text in _WORDS or not text:
        return _WORDS.get(text)
    if text[0] not in "+-0123456789":
        return text
    integer = _INTEGER.fullmatch(text)
    if integer:
        return int(text, 8 if integer["octal"] else 0)
    return float(text) if _FLOAT.fullmatch(text) else text


class _Builder:
    """Builds values from YAML events."""

    def __init__(self, next_event: Any, events: Any) -> None:
        self._next = next_event
        self._events = events
        self._anchors: dict[str, Any] = {}
        self._documents: list[Any] = []
        self._values = self._aliased = 0

    def documents(self) -> list[Any]:
        while not isinstance(event := self._next(), self._events.StreamEndEvent):
            if isinstance(event, self._events.DocumentStartEvent):
                self._documents.append(self._value(self._next(), 0))
        return self._documents

    def _value(self, event: Any, depth: int) -> Any:
        self._values += 1
        if self._values > limits.VALUES:
            raise InputError(TOO_MANY)
        if depth > limits.DEPTH:
            raise InputError(TOO_DEEP)
        kind, events = type(event), self._events
        if kind is events.ScalarEvent:
            value = _plain_scalar(event.value) if event.implicit[0] or event.tag in _TYPED_TAGS else event.value
        elif kind is events.MappingStartEvent:
            value = self._mapping(depth)
        elif kind is events.SequenceStartEvent:
            value = []
            while type(item := self._next()) is not events.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        else:
            return self._alias(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := self._next()) is self._events.ScalarEvent:
            key, value = event.value, self._value(self._next(), depth + 1)
            if key == "<<" and event.implicit[0]:
                mapping = {**_merged(value, event), **mapping}
                continue
            if not depth and key in mapping and key in ("apiVersion", "kind"):
                # Outputs that were appended to one file have no "---" between them.
                self._documents.append(mapping)
                mapping = {}
            mapping[key] = value
        if type(event) is not self._events.MappingEndEvent:
            raise _malformed(event, "a key is not text")
        return mapping

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise _malformed(event, "an alias has no anchor before it")
        value = self._anchors[event.anchor]
        for below, level in enumerate(_levels([value])):
            self._aliased += sum(1 + len(item) // 64 if isinstance(item, str) else 1 for item in level)
            if self._aliased > limits.ALIASED_VALUES:
                raise InputError(f"its YAML aliases expand to more than {limits.ALIASED_VALUES:,} values")
            if depth + below > limits.DEPTH:
                raise InputError(TOO_DEEP)
        return copy.deepcopy(value)


def _merged(value: Any, event: Any) -> dict[str, Any]:
    sources = value if isinstance(value, list) else [value]
    if not all(isinstance(source, dict) for source in sources):
        raise _malformed(event, "only mappings can be merged")
    return {key: item for source in reversed(sources) for key, item in source.items()}


def _malformed(event: Any, why: str) -> MalformedText:
    return MalformedText(f"it is not valid YAML at line {event.start_mark.line + 1}: {why}")

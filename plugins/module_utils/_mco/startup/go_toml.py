"""Reads TOML as CRI-O does, whose parser (BurntSushi/toml) accepts some repetitions that the standard forbids."""

from __future__ import annotations

import importlib
import json
import sys
from collections.abc import Iterator
from typing import Any

from ..._base.errors import InputError
from ..._kube.objects import Json

# Bounds the search for the end of a statement, which is quadratic.
_MAX_STATEMENT_LINES = 1000


class TomlError(ValueError):
    """The text is not TOML. The message gives the line, and never quotes the file."""

    def __init__(self, line: int) -> None:
        super().__init__(f"a TOML error in line {line}")


def read_toml(text: str) -> Json:
    text = text.removeprefix("\ufeff")
    document = _parse_strictly(text)
    return _statement_by_statement(text) if document is None else document


def field(table: object, name: str) -> Any:
    """The value that a Go struct's field gets: keys match in any case."""
    pairs = table.items() if isinstance(table, dict) else ()
    return next((value for key, value in pairs if key.lower() == name), None)


def toml_value(value: object) -> str:
    """The TOML for a string, a number or a list of them. TOML has no surrogate pairs, and wants DEL escaped."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _parse_strictly(text: str) -> Json | None:
    try:
        parser = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    except ImportError:
        raise InputError(
            f"CRI-O's settings cannot be judged: below Python 3.11 that needs tomli. Install it for {sys.executable}"
        ) from None
    try:
        document: Json = parser.loads(text)
    except (ValueError, RecursionError):
        return None
    return document


def _statements(text: str) -> Iterator[tuple[int, str, Json]]:
    """Each header or assignment: its line, its text and what it says on its own."""
    pending: list[str] = []
    first = 1
    for number, line in enumerate(text.split("\n"), 1):
        pending.append(line + "\n")
        statement = "".join(pending)
        said = _parse_strictly(statement)
        if said is not None:
            if said:
                yield first, statement.lstrip(), said
            pending, first = [], number + 1
        elif len(pending) > _MAX_STATEMENT_LINES:
            break
    if pending:
        raise TomlError(first)


def _statement_by_statement(text: str) -> Json:
    """Parses leniently: Go lets an array be assigned again, and a table that no header declared be extended."""
    document: Json = {}
    table = document
    # The tables and arrays that headers have made, by id. They are held, so that no id is used twice.
    declared: dict[int, object] = {}
    for line, statement, said in _statements(text):
        if statement.startswith("["):
            table = _open_table(document, said, declared, line)
        else:
            _assign(table, said, line)
    return document


def _open_table(parent: Json, header: Json, declared: dict[int, object], line: int) -> Json:
    ((name, below),) = header.items()
    existed = name in parent
    found: Any = parent.setdefault(name, type(below)())
    is_array = isinstance(found, list)
    if isinstance(below, list):
        if not is_array or (existed and id(found) not in declared):
            raise TomlError(line)
        found.append({})
    elif not below and (is_array or id(found) in declared):
        raise TomlError(line)
    table = found[-1] if is_array and found else found
    if not isinstance(table, dict):
        raise TomlError(line)
    if below and isinstance(below, dict):
        return _open_table(table, below, declared, line)
    declared[id(found)] = found
    return table


def _assign(table: Json, said: Json, line: int) -> None:
    for name, value in said.items():
        old = table.get(name)
        if isinstance(old, dict) and isinstance(value, dict):
            _assign(old, value, line)
        elif old is None or isinstance(old, list) or isinstance(value, list):
            table[name] = value
        else:
            raise TomlError(line)

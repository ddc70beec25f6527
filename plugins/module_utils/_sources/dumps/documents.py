"""Kubernetes objects from a YAML or JSON file, as `oc` writes it and as people save it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ..._base.errors import InputError
from ..._kube.objects import Json, dig_text
from .. import limits
from ..yaml_values import load_yaml
from .dump_yaml import DumpYaml
from .json_values import MalformedText, load_json

# What comes along when a terminal or a ticket is copied. No line of a Kubernetes object starts like this.
_TERMINAL_LINE = re.compile(
    r"""\n(?:
        (?:oc|kubectl)[ ] | [$%>][ ] | \$(?=\r?\n|\Z) | ``` | PS[ ] | [A-Z]:\\ | [\u279c\u276f]
      | (?:\([\w.-]{1,40}\)[ ])? (?: \[?[\w.-]{1,64}@[\w.-] | (?:ba|z)?sh-[\d.]{1,8}[$\#] )
      | Warning:[ ] | [IWE]\d{4}[ ]\d\d: | No[ ]resources[ ]found
    )[^\n]*""",
    re.VERBOSE,
)
# Any other prompt or title, at the very top: lines that start no key, item, comment or JSON value.
_TITLE = re.compile(r"""\A\s*\n(?:(?![\w"'./-]+[ ]*:\s|[\s{\#%-]|\[\s*[\[\]{"])[^\n]{1,500}\n){1,3}""")
# Web pages and mail programs indent with no-break spaces, which YAML would take for part of a key.
_WEB_INDENT = re.compile(r"\n[ -]*\xa0[ \xa0]*")
_QUOTED_START = re.compile(r'^(>[> ]*?) ?(?:apiVersion: |kind: |\{\s*$|\{ ?")', re.MULTILINE)
_UNQUOTED_START = re.compile(r"^[ -]*(?:apiVersion: |kind: |(?:\[\s*)?\{)", re.MULTILINE)
_TABLE = re.compile(r"^(?:NAMESPACE +)?NAME {2,}[A-Z]", re.MULTILINE)
_JSON_START = re.compile(r"\s*[\[{]")


@dataclass
class Contents:
    objects: list[Json] = field(default_factory=list)
    # The apiVersion and kind of each List's items. The kind is "" for a plain List.
    lists: list[tuple[str, str]] = field(default_factory=list)


def parse_documents(data: bytes, name: str) -> list[Json]:
    """Every object in a file, with Lists flattened. `name` is for error messages."""
    try:
        return parse_contents(data).objects
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def parse_contents(data: bytes) -> Contents:
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"it is larger than {limits.FILE_BYTES // limits.MIB} MiB")
    text, contents = _with_plain_indents(_unquoted(decode(data))), Contents()
    if not _UNQUOTED_START.search(text) and _TABLE.search(text):
        raise InputError("it is the table that `oc get` prints; add `-o yaml` to that command")
    documents = [document for document in _load(_without_terminal_lines(text)) if document is not None]
    if not documents and text.strip("-\r\n "):
        raise InputError("it holds text, but no Kubernetes objects")
    for document in documents:
        _flatten(document, contents)
    return contents


class _Unparsed(json.JSONDecoder):
    """Has json.loads return the text that it decoded."""

    def decode(self, s: str, *args: Any, **kwargs: Any) -> str:
        return s


def decode(data: bytes) -> str:
    """The text of a file. json.loads takes UTF-8, UTF-16 and UTF-32, with or without a byte order mark."""
    try:
        return str(json.loads(data, cls=_Unparsed))
    except UnicodeDecodeError as error:
        raise InputError(f"it is not UTF-8 or UTF-16 text (at byte {error.start}); save it as UTF-8") from None


def _unquoted(text: str) -> str:
    """The quoted part of a mail, without its marks. The lines round it are blanked."""
    start = None if _UNQUOTED_START.search(text) else _QUOTED_START.search(text)
    if not start:
        return text
    mark, lines = start[1], text.split("\n")
    quoted = [number for number, line in enumerate(lines) if line.startswith(mark)]
    for number in range(quoted[0], quoted[-1]):
        if lines[number].strip() and not lines[number].startswith(mark):
            raise InputError(f"it is quoted in a mail, and line {number + 1} breaks the quote; ask for the file itself")
    return "\n".join(line[len(mark) :].removeprefix(" ") if line.startswith(mark) else "" for line in lines)


def _with_plain_indents(text: str) -> str:
    return _WEB_INDENT.sub(lambda indent: indent[0].replace("\xa0", " "), text) if "\xa0" in text else text


def _without_terminal_lines(text: str) -> str:
    """The text with prompts, warnings and titles blanked, so that line numbers stay right."""
    text = _TERMINAL_LINE.sub("\n", "\n" + text)
    return _TITLE.sub(lambda title: "\n" * title[0].count("\n"), text)[1:]


def _load(text: str) -> list[Any]:
    if not _JSON_START.match(text):
        return load_yaml(text, DumpYaml)
    try:
        return load_json(text)
    except MalformedText as not_json:
        try:
            return load_yaml(text, DumpYaml)
        except MalformedText:
            raise not_json from None


def _flatten(document: Any, contents: Contents) -> None:
    if isinstance(document, list):
        document = {"kind": "List", "items": document}
    if not isinstance(document, dict):
        raise InputError("it holds something other than Kubernetes objects")
    kind = dig_text(document, "kind")
    if "items" in document and not kind.endswith("List") and "metadata" not in document:
        # oc writes a List's kind after its items.
        raise InputError("it is cut short: its list of items is not followed by `kind: List`")
    if not kind.endswith("List") or not (kind == "List" or "items" in document):
        contents.objects.append(document)
        return
    items = document.get("items") or []
    if not isinstance(items, list):
        raise InputError("the items of its List are not a list")
    api_version, item_kind = dig_text(document, "apiVersion"), kind[: -len("List")]
    contents.lists.append((api_version, item_kind))
    for item in items:
        # The API server leaves the type out of the items of a typed List.
        typed = item_kind and isinstance(item, dict) and not item.get("kind")
        _flatten({**item, "apiVersion": api_version, "kind": item_kind} if typed else item, contents)

"""The objects in a manifest's text, as `oc apply` reads them. Nothing that was pasted along with them is forgiven."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any

from .._base.errors import InputError
from .._kube.objects import Json, dig_text
from .dumps.json_values import MalformedText, load_json
from .yaml_values import JsonLoader, load_yaml

# oc reads YAML with go-yaml v2. These are its rules for a scalar without quotes.
_WORDS: dict[str, bool | None] = {
    spelling: value
    for words, value in (("y yes true on", True), ("n no false off", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(?:(?P<octal>0[0-7]+)|0|[1-9][0-9]*|0[oO][0-7]+|0[xX][0-9a-fA-F]+|0[bB][01]+)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NUMBER_START = re.compile(r"[-+0-9]|\.[0-9]")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_LONGEST_INTEGER = 70
_SEPARATOR = re.compile(r"^---(.*)\n", re.MULTILINE)


class _OcYaml(JsonLoader):
    def plain_scalar(self, text: str) -> Any:
        if text in _WORDS or not text:
            return _WORDS.get(text)
        if _NOT_FINITE.fullmatch(text):
            raise MalformedText(f"it holds the number {text}, which JSON cannot express; quote it")
        digits = text.replace("_", "") if _NUMBER_START.match(text) else ""
        if len(digits) < _LONGEST_INTEGER and (integer := _INTEGER.fullmatch(digits)):
            return int(digits, 8 if integer["octal"] else 0)
        if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
            return int(number) if number.is_integer() else number
        return text

    def key(self, node: Any) -> str:
        key = self.value(node, 0)
        if key is None:
            raise self.malformed(node, "a key is null")
        return str(key).lower() if isinstance(key, bool) else str(key)

    def merge(self, above: dict[str, Any], merged: dict[str, Any]) -> dict[str, Any]:
        """Applies a `<<`. Against the YAML standard, go-yaml lets it overwrite the keys above it."""
        return {**above, **merged}

    def top_level(self, node: Any) -> list[Any]:
        """The node as one document.

        Of a repeated key the last counts; where that drops a whole object, it is an error.
        """
        keys = [key for key, _value in node.value] if node.id == "mapping" else []
        repeats = [[key for key in keys if key.value == name][1:] for name in ("kind", "metadata")]
        if all(repeats):
            raise self.malformed(repeats[0][0], "a second object has no `---` above it, so oc would drop the first")
        return [node]


def load_manifest_text(text: str) -> list[Any]:
    return [document for _line, document in numbered_documents(text)]


def numbered_documents(text: str) -> list[tuple[int, Any]]:
    """The documents that are not empty, each with its first line. As in oc, a brace starts JSON if it can."""
    if text.lstrip().startswith(("{", "[")):
        with contextlib.suppress(MalformedText):
            return [(1, document) for document in load_json(text)]
    documents = []
    for lines_above, part in _parts(text):
        found = load_yaml(part, _OcYaml, lines_above)
        if len(found) > 1:
            raise InputError(f"oc would read only the first of the documents below line {lines_above}; use `---`")
        first = next((number for number, line in enumerate(part.split("\n")) if line.strip()[:1] not in ("", "#")), 0)
        documents += [(lines_above + first + 1, document) for document in found if document is not None]
    return documents


def line_naming(text: str, name: str, start: int = 1) -> int:
    """The first line from `start` on that gives this name, or else `start`. It places an object inside another."""
    naming = re.compile(rf"""\bname["']?:\s*["']?{re.escape(name)}["']?\s*(?:[,}}#]|$)""")
    lines = text.split("\n")[start - 1 :]
    return next((number for number, line in enumerate(lines, start) if naming.search(line)), start)


def _parts(text: str) -> Iterator[tuple[int, str]]:
    """The text between the `---` lines, with the number of lines above. oc cuts it so before it parses any YAML."""
    first, *rest = _SEPARATOR.split(text if text.endswith("\n") else text + "\n")
    yield 0, first
    line = first.count("\n") + 1
    for after_dashes, part in zip(rest[::2], rest[1::2]):
        if after_dashes.strip()[:1] not in ("", "#"):
            raise MalformedText(f"it is not valid YAML at line {line}: only a comment may follow `---`")
        yield line, part
        line += part.count("\n") + 1


def objects_of(document: Any) -> list[Json]:
    """The document itself, or its items if it is a List."""
    if isinstance(document, list):
        raise InputError("it holds a bare list, which oc does not read; put `---` between the objects")
    if not isinstance(document, dict):
        raise InputError("it holds something other than Kubernetes objects")
    kind, items = dig_text(document, "kind"), document.get("items")
    # oc takes the items of any kind.
    if not (kind == "List" or (kind.endswith("List") and "items" in document) or (kind and items)):
        return [document]
    items = items or []
    if not isinstance(items, list) or not all(isinstance(item, dict) and not item.get("items") for item in items):
        raise InputError("the items of its List are not a list of single objects")
    item_type = {"apiVersion": document.get("apiVersion"), "kind": kind.removesuffix("List")}
    return [item if item.get("kind") or item.get("apiVersion") else {**item, **item_type} for item in items]

"""The YAML of dumps. Python tools write them as well as oc, so `y`, `08` and `1e3` without quotes stay text."""

from __future__ import annotations

import re
from typing import Any

from ..yaml_values import JsonLoader

_WORDS: dict[str, bool | None] = {
    spelling: value
    for words, value in (("true yes on", True), ("false no off", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,30}|(?P<octal>0o?[0-7]{1,30})|0x[0-9a-fA-F]{1,30})")
_FLOAT = re.compile(r"[-+]?[0-9]{1,30}(?:\.[0-9]{0,30}(?:[eE][-+][0-9]{1,2})?|e[-+][0-9]{1,2})")


class DumpYaml(JsonLoader):
    def plain_scalar(self, text: str) -> Any:
        if text in _WORDS or not text:
            return _WORDS.get(text)
        if text[0] not in "+-0123456789":
            return text
        integer = _INTEGER.fullmatch(text)
        if integer:
            return int(text, 8 if integer["octal"] else 0)
        return float(text) if _FLOAT.fullmatch(text) else text

    def top_level(self, node: Any) -> list[Any]:
        """Splits a mapping where a second type starts: outputs appended to one file have no `---` between them."""
        if node.id != "mapping":
            return [node]
        parts: list[list[Any]] = [[]]
        seen: set[str] = set()
        for key, value in node.value:
            if key.value in ("apiVersion", "kind"):
                if key.value in seen:
                    parts.append([])
                    seen.clear()
                seen.add(key.value)
            parts[-1].append((key, value))
        return [node] if len(parts) == 1 else [type(node)(node.tag, part) for part in parts]

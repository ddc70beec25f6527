"""What the manual says of each rule. A page carries that itself, so that its links work offline and in a mail."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

_MANUAL = Path(__file__).resolve().parents[3] / "docs" / "rules.md"
_ENTRY = re.compile(r"(?ms)^### (\w+)\n(.*?)(?=^#|\Z)")
_POINT = re.compile(r"(?ms)^- \*\*(.+?)[.:]?\*\*(.*?)(?=^- |^$|\Z)")


@cache
def rule_texts() -> dict[str, list[tuple[str, str]]]:
    """For each rule its points, as a label and a text in which only code is marked up."""
    manual = _MANUAL.read_text(encoding="utf-8") if _MANUAL.exists() else ""
    return {
        rule: [(label, _plain(text)) for label, text in _POINT.findall(entry)] for rule, entry in _ENTRY.findall(manual)
    }


def _plain(text: str) -> str:
    return re.sub(r"\[([^\]]+)\]\([^)]*\)", r"\1", " ".join(text.split())).replace("**", "")

"""The base of the enums whose values stand in reports and journals."""

from __future__ import annotations

from enum import Enum


class TextEnum(str, Enum):
    """Prints and serialises as its value, like the StrEnum of Python 3.11."""

    def __str__(self) -> str:
        return str(self.value)

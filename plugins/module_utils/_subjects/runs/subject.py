"""The runs of this collection."""

from __future__ import annotations

from ..subject import Subject
from .rules import RULES

SUBJECT = Subject(RULES)

"""Pools that hand out no update."""

from __future__ import annotations

from ..subject import Subject
from .rules import RULES

SUBJECT = Subject(RULES)

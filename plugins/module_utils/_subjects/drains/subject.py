"""Drains that do not finish, and cordons that outlive them."""

from __future__ import annotations

from ..subject import Subject
from .rules import RULES

SUBJECT = Subject(RULES)

"""Every rule, by subject."""

from __future__ import annotations

from .rule import Rule

RULES: tuple[Rule, ...] = ()

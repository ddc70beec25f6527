"""Runs of this collection that are unfinished."""

from __future__ import annotations

from .rule import Rule

RULES: tuple[Rule, ...] = ()

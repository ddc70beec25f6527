"""Configs that would take a node down."""

from __future__ import annotations

from .rule import Rule

RULES: tuple[Rule, ...] = ()

"""Every rule, by subject."""

from __future__ import annotations

from . import machine_configs
from .rule import Rule

RULES: tuple[Rule, ...] = (*machine_configs.RULES,)

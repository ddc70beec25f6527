"""MachineConfigs that cannot be rendered or applied, or that take nodes down."""

from __future__ import annotations

from ..subject import Subject
from . import fatal_rules, invalid_rules, loop_rules

SUBJECT = Subject((*invalid_rules.RULES, *fatal_rules.RULES, *loop_rules.RULES))

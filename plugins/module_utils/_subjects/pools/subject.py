"""Pools that are paused or hand out no update."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._planning.kit import RepairKit
from ..subject import Subject
from .rules import RULES

if TYPE_CHECKING:
    from ..._engine.run import Performers


def _repairs() -> RepairKit:
    from .repairs import Unpause, plan_unpauses

    return RepairKit([plan_unpauses], [Unpause])


def _performers() -> Performers:
    from .performers import PERFORMERS

    return PERFORMERS


SUBJECT = Subject(RULES, repairs=_repairs, performers=_performers)

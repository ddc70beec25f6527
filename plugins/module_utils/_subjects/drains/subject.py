"""Drains that do not finish, and cordons that outlive them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._planning.kit import RepairKit
from ..subject import Subject
from .rules import RULES

if TYPE_CHECKING:
    from ..._engine.run import Performers


def _repairs() -> RepairKit:
    from .repairs import DeletePod, RestartWorkload, plan_unblocking

    return RepairKit([plan_unblocking], [DeletePod, RestartWorkload])


def _performers() -> Performers:
    from .performers import PERFORMERS

    return PERFORMERS


SUBJECT = Subject(RULES, repairs=_repairs, performers=_performers)

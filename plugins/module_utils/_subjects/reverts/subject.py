"""Takes back the change that a finding blames."""

from __future__ import annotations

from ..._planning.kit import RepairKit
from ..subject import Subject


def _repairs() -> RepairKit:
    from .repairs import DeleteSource, RestoreSource, plan_reverts

    return RepairKit([plan_reverts], [DeleteSource, RestoreSource])


SUBJECT = Subject(repairs=_repairs)

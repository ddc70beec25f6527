"""The registry lists of the Image config, and the mirror sets."""

from __future__ import annotations

from ..._planning.kit import RepairKit
from ..subject import Subject
from .rules import RULES


def _repairs() -> RepairKit:
    from .repairs import RegistriesGenerated, plan_registry_sources

    return RepairKit([plan_registry_sources], [RegistriesGenerated])


SUBJECT = Subject(RULES, repairs=_repairs)

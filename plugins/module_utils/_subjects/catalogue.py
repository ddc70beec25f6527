"""Every subject, and what they offer together."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from .._diagnosis.rule import Rule
from .._planning.kit import RepairKit
from .subject import Subject

# One line lists a subject. Repairs are planned in this order, so causes come before their symptoms.
# ruff: noqa: F401
# isort: off
from .reverts.subject import SUBJECT as REVERTS
from .registries.subject import SUBJECT as REGISTRIES
from .custom_configs.subject import SUBJECT as CUSTOM_CONFIGS
from .machine_configs.subject import SUBJECT as MACHINE_CONFIGS
from .proxy.subject import SUBJECT as PROXY
from .nodes.subject import SUBJECT as NODES
from .drains.subject import SUBJECT as DRAINS
from .images.subject import SUBJECT as IMAGES
from .machines.subject import SUBJECT as MACHINES
from .pools.subject import SUBJECT as POOLS
from .operator.subject import SUBJECT as OPERATOR
from .rollouts.subject import SUBJECT as ROLLOUTS
from .runs.subject import SUBJECT as RUNS
from .preflight.subject import SUBJECT as PREFLIGHT
# isort: on

if TYPE_CHECKING:
    from .._engine.run import Performers

SUBJECTS = [value for value in list(globals().values()) if isinstance(value, Subject)]


def _rules() -> Iterator[Rule]:
    ordinary = [rule for subject in SUBJECTS for rule in subject.rules]
    yield from ordinary
    yield from (rule for subject in SUBJECTS if subject.last_resorts for rule in subject.last_resorts(ordinary))


RULES = tuple(_rules())
RULE_IDS = frozenset({*(rule.id for rule in RULES), *(name for subject in SUBJECTS for name in subject.other_ids)})


@cache
def repair_kit() -> RepairKit:
    return RepairKit.joined([subject.repairs() for subject in SUBJECTS if subject.repairs])


def performers() -> Performers:
    return {kind: work for subject in SUBJECTS if subject.performers for kind, work in subject.performers().items()}

"""The MCO's own pods, and what its ClusterOperator and the pools report."""

from __future__ import annotations

from ..._diagnosis.findings import Trait
from ..._diagnosis.rule import Rule, all_of
from ..._kube import kinds
from ..subject import Subject
from . import pod_rules
from .echoes import without_echoes
from .status_rules import OPERATOR_DEGRADED, operator_degraded, operator_not_collected

_DEGRADED = Rule(
    OPERATOR_DEGRADED,
    operator_degraded,
    gaps=[all_of(kinds.POOL), operator_not_collected],
    traits=[Trait.CLEARS_ON_RETRY],
    revise=without_echoes,
)


SUBJECT = Subject((_DEGRADED, *pod_rules.RULES))

"""What a rule finds, and what all rules together say of a cluster."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cached_property

from .._base.enums import TextEnum
from .._kube.objects import Condition, Ref

# The findings about this collection that the planner repairs by itself.
RUN_UNFINISHED, RUN_IN_PROGRESS = "run_unfinished", "run_in_progress"


class Severity(TextEnum):
    """How bad a finding is, worst first."""

    CRITICAL = "critical"
    WARNING = "warning"
    INFO = "info"


class Status(TextEnum):
    """What a cluster's findings add up to, worst first."""

    STUCK = "stuck"
    UNKNOWN = "unknown"
    AT_RISK = "at_risk"
    PROGRESSING = "progressing"
    HEALTHY = "healthy"


class Trait(Enum):
    """What general code, and the rules of other subjects, need to know about a finding."""

    # It is a fault of nodes, which takes up their pool's update slots.
    HOLDS_UP_POOL = auto()
    STOPS_RENDERING = auto()
    # It keeps some changes from being generated, so mending it can let a bad one through.
    HOLDS_BACK_CHANGES = auto()
    # To follow its advice is to release the pool's rollout.
    ADVICE_RELEASES = auto()
    # Once its cause is gone it clears by itself, although the MCO goes on reporting it while it tries again.
    CLEARS_ON_RETRY = auto()
    # Where its first object is a source, that object's last change is to blame.
    BLAMES_CHANGE = auto()
    # Even at the severity INFO it keeps the cluster from being called healthy.
    NOT_HEALTHY_YET = auto()


@dataclass(frozen=True)
class Finding:
    rule: str
    # Tells this finding from the rule's others, and stays the same from run to run.
    key: str
    severity: Severity
    # The culprit first, then what it affects.
    objects: tuple[Ref, ...]
    summary: str
    advice: str
    evidence: tuple[str, ...] = ()
    impact: str = ""
    do_not: str = ""
    # The pools that it concerns.
    pools: tuple[str, ...] = ()
    # Rendered configs that no node may be pointed at, or forced onto, while it stands.
    bad_configs: tuple[str, ...] = ()
    since: datetime | None = None
    caused_by: tuple[str, ...] = ()
    ignored: bool = False
    # What is wrong, where one id stands for any number of faults. Preflight compares these before and after a change.
    faults: frozenset[Hashable] = frozenset()
    # Its other id, where an earlier release reported it under another rule. mco_ignore takes both.
    alias: str = ""
    # The keys that its parts have when each stands alone. To ignore them all is to ignore the whole.
    parts: tuple[str, ...] = ()
    # Those of this finding alone. Linking adds its rule's.
    traits: frozenset[Trait] = frozenset()
    # Its culprit is a source that makes every next target of its pools a bad config.
    bad_source: bool = False
    # The rendered configs that its nodes go on to as soon as it is resolved.
    leads_to: tuple[str, ...] = ()
    # The condition of an API object that it reports, or accounts for.
    condition: Condition | None = None

    @property
    def id(self) -> str:
        return f"{self.rule}:{self.key}"

    @cached_property
    def refs(self) -> frozenset[Ref]:
        return frozenset(self.objects)

    def is_among(self, names: Collection[str]) -> bool:
        """Whether a list such as mco_ignore names it."""
        if self.parts and all(f"{self.rule}:{part}" in names for part in self.parts):
            return True
        return any(name in names for name in (self.rule, self.id, self.alias, self.alias.partition(":")[0]) if name)

    def names(self, kind: str) -> list[str]:
        return [ref.name for ref in self.objects if ref.kind == kind]


@dataclass(frozen=True)
class Diagnosis:
    status: Status
    # Causes come before their symptoms.
    findings: tuple[Finding, ...] = ()
    # Why each rule that could not run was skipped, as (rule, why).
    skipped: tuple[tuple[str, str], ...] = ()
    error: str = ""
    # What the cluster is busy with, a sentence for each thing.
    in_progress: tuple[str, ...] = ()

    @cached_property
    def by_id(self) -> dict[str, Finding]:
        return {finding.id: finding for finding in self.findings}

    @property
    def bad_configs(self) -> frozenset[str]:
        """The configs that any finding marks as bad. Ignoring a finding does not make its config safe."""
        return frozenset(name for finding in self.findings for name in finding.bad_configs)

    def of(self, *rules: str) -> list[Finding]:
        """The findings of these rules, less the ignored ones."""
        return [finding for finding in self.findings if finding.rule in rules and not finding.ignored]

"""A repair: what a planner proposes for one or more findings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Callable, NamedTuple

from .._base.enums import TextEnum
from .._base.options import Options
from .._base.text import digest_of
from .._diagnosis.diagnose import Judge
from .._diagnosis.findings import Diagnosis
from .._kube.objects import Json
from .._mco.snapshot import Snapshot
from .steps import Check, Step


class Stage(TextEnum):
    """All CONFIG repairs of a plan run under one pause. The others run one at a time, in this order."""

    CONFIG = "config"
    DAEMON = "daemon"
    NODE = "node"


class HoldCode(Enum):
    """What a hold stands for, where code has to tell it from others."""

    OTHER = auto()
    # The gate bars the target of the hold's pool.
    BAD_TARGET = auto()
    # Someone changed what an undo would overwrite. That is a refusal, and fails the run.
    CHANGED_SINCE = auto()
    # The model of the controller does not account for the target of the hold's pool.
    UNEXPLAINED_RENDERING = auto()
    # The API server denies every update of the hold's pool.
    CANNOT_PAUSE = auto()


class Hold(NamedTuple):
    """Why nothing of a repair is written."""

    reason: str
    # The variable that releases it, such as mco_max_reboots; empty where only the operator's own work can.
    variable: str = ""
    # Values for that variable: one where it is known, several where the operator has to choose.
    values: tuple[Any, ...] = ()
    code: HoldCode = HoldCode.OTHER
    pool: str = ""
    # What the operator gives up by lifting it. Such a hold is lifted only by a command of its own, which says this.
    warning: str = ""


def changed_since(what: object) -> Hold:
    """The hold of an undo that would overwrite someone's later change."""
    return Hold(f"nothing is overwritten: {what}", code=HoldCode.CHANGED_SINCE)


class Cost(NamedTuple):
    """What consent is asked for."""

    stage: Stage
    # The nodes that are drained or rebooted, or whose update is released.
    reboots: tuple[str, ...]
    # The nodes whose files, annotations or cordon are written.
    nodes: tuple[str, ...] = ()
    pools: tuple[str, ...] = ()
    # Whether the writes to those nodes can take one of them down.
    endangers_nodes: bool = True
    # Those of `reboots` that are known to take their update without one.
    stay_up: tuple[str, ...] = ()


def distinct(holds: Iterable[Hold]) -> tuple[Hold, ...]:
    """The holds, each once. Several guards can ask the gate about one config."""
    return tuple({hold.reason: hold for hold in holds}.values())


class Resumption(NamedTuple):
    """What sets the rest of an unfinished run apart from a new repair."""

    # The targets against which its reboots are counted, by pool.
    earlier_targets: Mapping[str, str]
    # A node step that has begun waits, or cleans up, whatever the consent. It asks before any further write.
    asks_itself: bool = False
    # Its journal was not read, so nothing is known of its steps or of the state that they leave.
    unread: bool = False


@dataclass(frozen=True)
class Repair:
    # The role that it belongs to, and what tells it from that role's other repairs.
    role: str
    key: str
    stage: Stage
    summary: str
    # The ids of the findings that it cures.
    findings: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    # Waited for after the steps of its whole stage, and before any pool is unpaused.
    checks: tuple[Check, ...] = ()
    # CONFIG: every pool that consumes what it changes; they are paused. Otherwise: the pools that it concerns.
    pools: tuple[str, ...] = ()
    # The nodes whose files, annotations or cordon it writes.
    nodes: tuple[str, ...] = ()
    # The nodes that it drains or reboots, or whose update it releases. For CONFIG, the plan works them out.
    reboots: tuple[str, ...] = ()
    # The waiting nodes that the controller updates once it frees a slot. The repairs of one pool share this tuple,
    # and a plan lists it once, among the reboots of the first.
    releases: tuple[str, ...] = ()
    stay_up: tuple[str, ...] = ()
    holds: tuple[Hold, ...] = ()
    # What the operator should know before consenting.
    notes: tuple[str, ...] = ()
    # More for the report, such as settings before and after, or a manifest to commit elsewhere.
    details: Json = field(default_factory=dict)
    # Only a host can tell whether it is still needed, so a run that has made it does not plan it again.
    once: bool = False
    resumes: Resumption | None = None

    @property
    def id(self) -> str:
        return f"{self.role}:{self.key}"

    @property
    def cost(self) -> Cost:
        harmless = bool(self.steps) and all(step.spares_node for step in self.steps)
        reboots = tuple(dict.fromkeys([*self.reboots, *self.releases]))
        return Cost(self.stage, reboots, self.nodes, self.pools, not harmless, self.stay_up)

    @property
    def fingerprint(self) -> str:
        """Covers its objects and intended values, and no consent."""
        return digest_of([self.id, [step.intent() for step in self.steps]])


class PlanInput(NamedTuple):
    """What a planner works from: the cluster as it will be after the repairs planned so far."""

    snapshot: Snapshot
    # Of that snapshot, limited to the findings that the operator wants repaired.
    diagnosis: Diagnosis
    judge: Judge

    @property
    def options(self) -> Options:
        return self.judge.options


Planner = Callable[[PlanInput], Iterable[Repair]]

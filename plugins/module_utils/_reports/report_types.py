"""The types of a cluster's report and its parts. docs/report.schema.json states the same keys.

A report that was scrubbed, or read from JSON, holds the enums' plain strings. Compare them with ==, never with `is`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict, cast

from .._base.enums import TextEnum
from .._diagnosis.findings import Severity, Status
from .._kube.objects import Json
from .._planning.repair import Stage


class PreflightMode(TextEnum):
    """What preflight judged: manifests, or readiness to upgrade."""

    CHANGE = "change"
    UPGRADE = "upgrade"


class RolloutState(TextEnum):
    """Where a run of `rollout` has left its change."""

    # The cluster had it already.
    UNCHANGED = "unchanged"
    PLANNED = "planned"
    REFUSED = "refused"
    WAITING = "waiting"
    # It is applied, a node failed or something is in the way, and the pools stay paused.
    STOPPED = "stopped"
    TAKEN_BACK = "taken_back"
    DONE = "done"


# Python 3.9 has no NotRequired, so a type with optional keys takes its required ones from a base.
class _ObjectKeys(TypedDict):
    kind: str
    name: str


class ObjectJson(_ObjectKeys, total=False):
    namespace: str


class ConditionJson(TypedDict):
    type: str
    status: str
    reason: str
    message: str
    since: str | None


class PoolJson(TypedDict):
    name: str
    current_config: str
    target_config: str
    paused: bool
    updated: bool
    updating: bool
    degraded: bool
    max_unavailable: int
    machine_count: int
    ready_machine_count: int
    updated_machine_count: int
    unavailable_machine_count: int
    degraded_machine_count: int
    conditions: list[ConditionJson]


class NodeJson(TypedDict):
    name: str
    pool: str | None
    state: str
    current_config: str
    desired_config: str
    reason: str
    ready: bool
    cordoned: bool


class _FindingKeys(TypedDict):
    id: str
    rule: str
    severity: Severity
    objects: list[ObjectJson]
    summary: str
    evidence: list[str]
    impact: str
    do_not: str
    advice: str
    caused_by: list[str]
    pools: list[str]
    since: str | None
    ignored: bool
    docs: str


class FindingJson(_FindingKeys, total=False):
    new: bool
    # With a baseline: when a health check first reported it.
    first_seen: str
    # In preflight: the manifests of its objects.
    locations: list[ManifestJson]


class SkippedJson(TypedDict):
    rule: str
    why: str


class _StepKeys(TypedDict):
    op: str
    description: str
    objects: list[ObjectJson]


class StepJson(_StepKeys, total=False):
    before: Any
    after: Any


class _HoldKeys(TypedDict):
    reason: str
    variable: str
    choices: list[Any]


class HoldJson(_HoldKeys, total=False):
    warning: str


class OfferJson(TypedDict):
    variables: Json
    warning: str


class RepairJson(TypedDict):
    id: str
    role: str
    stage: Stage
    summary: str
    findings: list[str]
    pauses: list[str]
    steps: list[StepJson]
    checks: list[str]
    reboots: list[str]
    held: bool
    holds: list[HoldJson]
    notes: list[str]
    details: Json


class _PlanKeys(TypedDict):
    digest: str
    reboots: int
    consent: Json
    repairs: list[RepairJson]


class PlanJson(_PlanKeys, total=False):
    offers: list[OfferJson]


class _RunKeys(TypedDict):
    id: str
    check_mode: bool
    repairs: list[RepairJson]
    reboots: int
    error: str


class NodeTimeJson(TypedDict):
    node: str
    pool: str
    action: str
    started_at: str
    seconds: int
    drain_seconds: int | None
    reboot_seconds: int | None


class RunJson(_RunKeys, total=False):
    reboots_released: int
    waits_for: str
    node_times: list[NodeTimeJson]


class ImpactJson(TypedDict):
    pool: str
    nodes: int
    action: str
    why: str
    assumed: bool
    paused: bool
    node_names: list[str]


class _ManifestKeys(ObjectJson):
    origin: str
    delete: bool


class ManifestJson(_ManifestKeys, total=False):
    why: str
    line: int
    via: str
    # Only of those that were not judged: it may hide a change, or it is of a kind that changes no node.
    unopened: bool
    unrelated: bool


class _PreflightKeys(TypedDict):
    mode: PreflightMode
    judged: list[ManifestJson]
    not_judged: list[ManifestJson]


class PreflightJson(_PreflightKeys, total=False):
    passed: bool
    target_version: str


class ChangeSourceJson(ObjectJson):
    related: list[ObjectJson]
    summary: str
    removed: bool
    written_by: str | None
    written_at: str | None
    kept_by: str | None


class RolloutJson(TypedDict):
    pool: str
    at: str | None
    finished_at: str | None
    state: str
    returned: bool
    old_config: str
    new_config: str
    action: str
    why: str
    assumed: bool
    nodes: int
    changes: list[Json]
    sources: list[ChangeSourceJson]
    untraced: list[str]


class RolloutFailureJson(TypedDict):
    why: str
    nodes: list[str]
    culprits: list[str]
    finding: str
    taken_back_by: str


class _StagingKeys(TypedDict):
    state: RolloutState
    run_id: str
    paused_pools: list[str]
    canaries: list[str]
    at_gate: str
    moved: list[str]
    passed: list[str]
    left: list[str]
    not_applied: list[ManifestJson]


class StagingJson(_StagingKeys, total=False):
    failure: RolloutFailureJson


class KnownFindingJson(TypedDict):
    id: str
    rule: str
    severity: Severity
    summary: str
    first_seen: str
    ignored: bool
    # What was not looked at when it was last seen. A later check that looks at less cannot call it resolved.
    rule_skipped: bool
    drift_checked: bool


class KnownJson(TypedDict):
    """What the last health check with a baseline knew."""

    cluster_id: str
    observed_at: str
    error: str
    findings: list[KnownFindingJson]


class ChangesJson(TypedDict):
    new: list[str]
    resolved: list[str]
    # What each resolved finding said.
    resolved_summaries: list[str]
    # The time of the baseline, or None where there was none.
    since: str | None
    # Whether the cluster has become unreadable, or readable again.
    lost: bool
    regained: bool


class CommandJson(TypedDict):
    command: str
    warning: str
    # The ids of the repairs that it releases.
    repairs: list[str]


class _ReportKeys(TypedDict):
    schema_version: int
    cluster: str
    cluster_id: str
    version: str
    observed_at: str
    live: bool
    status: Status
    error: str
    pools: list[PoolJson]
    nodes: list[NodeJson]
    findings: list[FindingJson]
    plan: PlanJson
    skipped: list[SkippedJson]


class Report(_ReportKeys, total=False):
    server: str
    notes: list[str]
    in_progress: list[str]
    history: list[RolloutJson]
    history_limits: list[str]
    drift_checked: bool
    changes: ChangesJson
    known: KnownJson
    next: list[CommandJson]
    run: RunJson
    rollout: StagingJson
    impact: list[ImpactJson]
    preflight: PreflightJson


# A report as it travels in a task's result, where everything is untyped JSON.
ReportData = Mapping[str, Any]


def as_report(data: ReportData) -> Report:
    """Gives a report from a task's result its type. Nothing is checked or copied."""
    return cast(Report, data)

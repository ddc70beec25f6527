"""Builds the JSON report. Its keys are a promise: add to them, never rename or remove one."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import cast

from .._diagnosis.findings import Diagnosis, Finding, Status
from .._kube.objects import Json, Ref, timestamp
from .._mco.nodes import Node
from .._mco.pools import Pool
from .._mco.releases import NEWEST_KNOWN, is_beyond_tables
from .._mco.snapshot import Snapshot
from .._planning.plan import Plan
from .._planning.repair import Repair, Stage
from .._planning.steps import Step
from .report_types import (
    FindingJson,
    NodeJson,
    ObjectJson,
    OfferJson,
    PlanJson,
    PoolJson,
    RepairJson,
    Report,
    StepJson,
)

SCHEMA_VERSION = 1


def build_report(cluster: str, snapshot: Snapshot, diagnosis: Diagnosis, plan: Plan) -> Json:
    """Builds the report, as the JSON of a task's result."""
    report: Report = {
        "schema_version": SCHEMA_VERSION,
        "cluster": cluster,
        "cluster_id": snapshot.cluster_id,
        "server": snapshot.server,
        "version": snapshot.version,
        "observed_at": timestamp(snapshot.now),
        "live": snapshot.connected,
        "status": diagnosis.status,
        "error": diagnosis.error,
        "pools": pool_rows(snapshot),
        "nodes": node_rows(snapshot),
        "findings": [finding_json(finding) for finding in diagnosis.findings],
        "plan": plan_json(plan),
        "skipped": [{"rule": rule, "why": why} for rule, why in diagnosis.skipped],
        "notes": notes_on(snapshot),
        "in_progress": list(diagnosis.in_progress),
    }
    return dict(report)


def notes_on(snapshot: Snapshot) -> list[str]:
    """What limits all that is said of this cluster."""
    if not is_beyond_tables(snapshot.release):
        return []
    newest = ".".join(map(str, NEWEST_KNOWN))
    return [
        f"this release is newer than {newest}, the newest that unstick.mco knows, and is taken to behave like it: "
        "findings and predicted reboots may be wrong, so upgrade the collection"
    ]


def unknown_report(cluster: str, error: str, live: bool, server: str = "") -> Json:
    """The report of a cluster or dump that could not be read at all."""
    nothing = Snapshot({}, datetime.now(timezone.utc), frozenset(), live, server=server)
    report = build_report(cluster, nothing, Diagnosis(Status.UNKNOWN, error=error), Plan())
    # Action plugins hand it to Ansible unscrubbed, and Ansible takes no enums.
    return {**report, "status": Status.UNKNOWN.value}


def object_json(ref: Ref) -> ObjectJson:
    return cast(ObjectJson, ref.as_json())


def pool_rows(snapshot: Snapshot) -> list[PoolJson]:
    return [_pool_row(snapshot, pool) for pool in snapshot.pools.values()]


def _pool_row(snapshot: Snapshot, pool: Pool) -> PoolJson:
    def counted(field: str) -> int:
        return value if isinstance(value := pool.status.get(field), int) else 0

    return {
        "name": pool.name,
        "current_config": pool.current,
        "target_config": pool.target,
        "paused": pool.paused,
        "updated": pool.is_true("Updated"),
        "updating": pool.is_true("Updating"),
        "degraded": pool.is_true("Degraded"),
        "max_unavailable": pool.max_unavailable(len(snapshot.nodes_of(pool))),
        "machine_count": counted("machineCount"),
        "ready_machine_count": counted("readyMachineCount"),
        "updated_machine_count": counted("updatedMachineCount"),
        "unavailable_machine_count": counted("unavailableMachineCount"),
        "degraded_machine_count": counted("degradedMachineCount"),
        "conditions": [
            {
                "type": item.type,
                "status": item.status,
                "reason": item.reason,
                "message": item.message,
                "since": timestamp(item.since) if item.since else None,
            }
            for item in pool.conditions
        ],
    }


def node_rows(snapshot: Snapshot) -> list[NodeJson]:
    return [_node_row(node, snapshot.pool_of(node)) for node in snapshot.nodes.values()]


def _node_row(node: Node, pool: Pool | None) -> NodeJson:
    return {
        "name": node.name,
        "pool": pool.name if pool else None,
        "state": node.state,
        "current_config": node.current,
        "desired_config": node.desired,
        "reason": node.reason,
        "ready": node.ready,
        "cordoned": node.cordoned,
    }


def finding_json(finding: Finding) -> FindingJson:
    return {
        "id": finding.id,
        "rule": finding.rule,
        "severity": finding.severity,
        "objects": list(map(object_json, finding.objects)),
        "summary": finding.summary,
        "evidence": list(finding.evidence),
        "impact": finding.impact,
        "do_not": finding.do_not,
        "advice": finding.advice,
        "caused_by": list(finding.caused_by),
        "pools": list(finding.pools),
        "since": timestamp(finding.since) if finding.since else None,
        "ignored": finding.ignored,
        "docs": f"docs/rules.md#{finding.rule}",
    }


def plan_json(plan: Plan) -> PlanJson:
    repairs = [repair_json(repair) for repair in plan.repairs]
    offers: list[OfferJson] = [{"variables": offer.variables, "warning": offer.warning} for offer in plan.offers]
    return {
        "digest": plan.digest,
        "reboots": plan.reboots,
        "consent": plan.consent,
        "repairs": repairs,
        "offers": offers,
    }


def repair_json(repair: Repair) -> RepairJson:
    return {
        "id": repair.id,
        "role": repair.role,
        "stage": repair.stage,
        "summary": repair.summary,
        "findings": list(repair.findings),
        "pauses": list(repair.pools) if repair.stage == Stage.CONFIG else [],
        "steps": [step_json(step) for step in repair.steps],
        "checks": [check.describe() for check in repair.checks],
        "reboots": list(repair.reboots),
        "held": bool(repair.holds),
        "holds": [
            {"reason": hold.reason, "variable": hold.variable, "choices": list(hold.values), "warning": hold.warning}
            for hold in repair.holds
        ],
        "notes": list(repair.notes),
        "details": repair.details,
    }


def step_json(step: Step) -> StepJson:
    values = step.diff()
    objects = list(map(object_json, step.touches()))
    described: StepJson = {"op": step.op, "description": step.describe(), "objects": objects}
    return {**described, "before": values[0], "after": values[1]} if values else described

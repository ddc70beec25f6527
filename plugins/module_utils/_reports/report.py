"""The JSON report. Its keys are a promise: add to them, never rename or remove one."""

from __future__ import annotations

from datetime import datetime, timezone

from .._diagnosis.findings import Diagnosis, Finding, Status
from .._kube.objects import Json
from .._mco.nodes import Node
from .._mco.pools import Pool
from .._mco.snapshot import Snapshot
from .._planning.plan import Plan
from .._planning.repair import Repair, Stage
from .._planning.steps import Step

SCHEMA_VERSION = 1
_POOL_COUNTS = {
    "machine_count": "machineCount",
    "ready_machine_count": "readyMachineCount",
    "updated_machine_count": "updatedMachineCount",
    "unavailable_machine_count": "unavailableMachineCount",
    "degraded_machine_count": "degradedMachineCount",
}


def build_report(cluster: str, snapshot: Snapshot, diagnosis: Diagnosis, plan: Plan) -> Json:
    return {
        "schema_version": SCHEMA_VERSION,
        "cluster": cluster,
        "cluster_id": snapshot.cluster_id,
        "server": snapshot.server,
        "version": snapshot.version,
        "observed_at": timestamp(snapshot.now),
        "live": snapshot.live,
        "status": diagnosis.status,
        "error": diagnosis.error,
        "pools": pool_rows(snapshot),
        "nodes": node_rows(snapshot),
        "findings": [finding_json(finding) for finding in diagnosis.findings],
        "plan": plan_json(plan),
        "skipped": [{"rule": rule, "why": why} for rule, why in diagnosis.skipped],
    }


def unknown_report(cluster: str, error: str, live: bool, server: str = "") -> Json:
    """The report of a cluster or dump that could not be read at all."""
    nothing = Snapshot({}, datetime.now(timezone.utc), frozenset(), live, server=server)
    return build_report(cluster, nothing, Diagnosis(Status.UNKNOWN, error=error), Plan())


def timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def pool_rows(snapshot: Snapshot) -> list[Json]:
    return [_pool_row(snapshot, pool) for pool in snapshot.pools.values()]


def _pool_row(snapshot: Snapshot, pool: Pool) -> Json:
    return {
        "name": pool.name,
        "current_config": pool.current,
        "target_config": pool.target,
        "paused": pool.paused,
        "updated": pool.is_true("Updated"),
        "updating": pool.is_true("Updating"),
        "degraded": pool.is_true("Degraded"),
        "max_unavailable": pool.max_unavailable(len(snapshot.nodes_of(pool))),
        **{
            key: value if isinstance(value := pool.status.get(field), int) else 0 for key, field in _POOL_COUNTS.items()
        },
        "conditions": [{**condition._asdict(), "since": timestamp(condition.since)} for condition in pool.conditions],
    }


def node_rows(snapshot: Snapshot) -> list[Json]:
    return [_node_row(node, snapshot.pool_of(node)) for node in snapshot.nodes.values()]


def _node_row(node: Node, pool: Pool | None) -> Json:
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


def finding_json(finding: Finding) -> Json:
    return {
        "id": finding.id,
        "rule": finding.rule,
        "severity": finding.severity,
        "objects": [ref.as_json() for ref in finding.objects],
        "summary": finding.summary,
        "evidence": list(finding.evidence),
        "impact": finding.impact,
        "do_not": finding.do_not,
        "advice": finding.advice,
        "caused_by": list(finding.caused_by),
        "pools": list(finding.pools),
        "since": timestamp(finding.since),
        "ignored": finding.ignored,
        "docs": f"docs/rules.md#{finding.rule}",
    }


def plan_json(plan: Plan) -> Json:
    repairs = [repair_json(repair) for repair in plan.repairs]
    return {"digest": plan.digest, "reboots": plan.reboots, "consent": plan.consent, "repairs": repairs}


def repair_json(repair: Repair) -> Json:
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
            {"reason": hold.reason, "variable": hold.variable, "choices": list(hold.values)} for hold in repair.holds
        ],
        "notes": list(repair.notes),
        "details": repair.details,
    }


def step_json(step: Step) -> Json:
    values = step.diff()
    described = {"op": step.op, "description": step.describe(), "objects": [ref.as_json() for ref in step.touches()]}
    return {**described, "before": values[0], "after": values[1]} if values else described

"""The operations that only look: pool_info, diagnosis_info and health_check.

Ansible compiles a collection anew in every run, so what few runs need is imported where it is used.
"""

from __future__ import annotations

from dataclasses import replace

from .._base.errors import InputError, describe_error
from .._diagnosis.diagnose import Judge
from .._kube import kinds
from .._kube.api import Api
from .._kube.objects import Json
from .._mco.runs import runs_to_finish
from .._mco.snapshot import Snapshot
from .._planning.offers import with_offers
from .._planning.plan import Plan, make_plan
from .._reports.report import build_report, node_rows, pool_rows, unknown_report
from .._reports.verdict import failure_of
from .._sources.live import read_pools_and_nodes
from .._subjects.catalogue import repair_kit
from .arguments import BASELINE, CHECK_DRIFT, CHOICES, CONNECTION, CONSENT, DIAGNOSIS, REPORTING, SOURCE
from .operation import Call, Operation
from .reading import cluster_name, judge_of, read_snapshot


def examine(call: Call) -> Json:
    """The report. Whatever keeps the cluster from being read ends up in it, as the status `unknown`."""
    judge = judge_of(call.params)
    try:
        snapshot = read_snapshot(call.params)
    except Exception as error:
        return unknown_report(cluster_name(call.params), describe_error(error), live=not call.params.get("source"))
    diagnosis = judge(snapshot)
    try:
        plan = plan_for(call, snapshot, judge)
    except Exception as error:
        # The findings are still worth having.
        plan, diagnosis = Plan(), replace(diagnosis, skipped=(*diagnosis.skipped, ("plan", describe_error(error))))
    check_drift = call.params["check_drift"] and snapshot.connected
    if check_drift:
        from .drift import with_drift

        diagnosis = with_drift(snapshot, diagnosis, call.params)
    return {**build_report(cluster_name(call.params), snapshot, diagnosis, plan), "drift_checked": check_drift}


def plan_for(call: Call, snapshot: Snapshot, judge: Judge) -> Plan:
    """The plan that remediate would follow."""
    diagnosis = judge(snapshot)
    # While a rollout is at work, no repair could get the Lease.
    if diagnosis.error or not diagnosis.findings or snapshot.lease_is_live:
        return Plan()

    journal = None
    if snapshot.open_runs and (run_ids := runs_to_finish(snapshot)):
        from .._engine.journal_store import JournalStore

        with Api(call.params) as api:
            journal = JournalStore(api, repair_kit().step_types).unfinished(run_ids)
    plan = make_plan(snapshot, judge, repair_kit(), unfinished=journal.remainder() if journal else None)
    return with_offers(plan, snapshot, judge, repair_kit())


def judged(report: Json, failure: str) -> Json:
    """The result of a module that publishes its report."""
    return {"report": report, "status": report["status"], **({"failed": True, "msg": failure} if failure else {})}


def _pool_info(call: Call) -> Json:
    if call.params["source"]:
        snapshot = read_snapshot(call.params)
    else:
        with Api(call.params) as api:
            snapshot = read_pools_and_nodes(api)
    if snapshot.error:
        raise snapshot.error
    for kind in (kinds.POOL, kinds.NODE):
        if kind not in snapshot.complete:
            raise InputError(snapshot.gaps.get(kind.name) or f"the dump has no {kind.name} objects")
    return {"pools": pool_rows(snapshot), "nodes": node_rows(snapshot)}


def _health_check(call: Call) -> Json:
    report = examine(call)
    return judged(report, failure_of(report, call.params["fail_on"]))


_PLANNING = {**CONNECTION, **SOURCE, **DIAGNOSIS, **CONSENT, **CHOICES, **CHECK_DRIFT}

POOL_INFO = Operation({**CONNECTION, **SOURCE}, _pool_info)
DIAGNOSIS_INFO = Operation(_PLANNING, examine)
HEALTH_CHECK = Operation({**_PLANNING, **REPORTING, **BASELINE}, _health_check)

"""The operation that judges a change, or readiness to upgrade. It writes nothing."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.errors import InputError, describe_error
from .._diagnosis.diagnose import Judge
from .._kube import kinds
from .._kube.api import Api
from .._kube.objects import Json, Ref
from .._mco.render.manifests import Manifest
from .._mco.snapshot import Snapshot
from .._planning.plan import Plan
from .._reports.preflight import preflight_failure, preflight_report
from .._reports.report import unknown_report
from .._reports.verdict import failure_of
from .._sources.live import with_obstacles
from .._sources.manifest_files import last_applied_in, read_change
from .._subjects.preflight.verdicts import judge_change, judge_upgrade
from .arguments import CHECK_DRIFT, CONNECTION, DIAGNOSIS, REPORTING, SOURCE
from .diagnosis import judged, plan_for
from .drift import with_drift
from .operation import Call, Operation
from .reading import cluster_name, judge_of, read_snapshot

CHANGE: Json = {"manifests": {"type": "raw"}, "deletions": {"type": "raw"}}
LIMITS: Json = {"allow_unjudged": {"type": "bool", "default": False}}
_GATE: Json = {
    "target_version": {"type": "str"},
    **LIMITS,
    "reject_reboots_over": {"type": "int"},
    "reject_control_plane": {"type": "bool", "default": False},
}
CONTEXT = (kinds.PERFORMANCE_PROFILE, kinds.TUNED, kinds.NODE_SETTINGS, kinds.VIRTUAL_MACHINE)


def _preflight(call: Call) -> Json:
    try:
        return _judge(call)
    except InputError as error:
        # With a report, or that of an earlier run would be taken for this one's.
        return _not_judged(call, error, always_fail=True)


def _not_judged(call: Call, error: Exception, always_fail: bool = False, server: str = "") -> Json:
    report = unknown_report(cluster_name(call.params), describe_error(error), not call.params["source"], server)
    failure = report["error"] if always_fail else failure_of(report, call.params["fail_on"])
    return {**judged({**report, "impact": []}, failure), "impact": []}


def _judge(call: Call) -> Json:
    judge, name = judge_of(call.params), cluster_name(call.params)
    manifests = read_change(call.params["manifests"], call.params["deletions"])
    server = ""
    try:
        snapshot = read_snapshot(call.params, context=CONTEXT)
        server = snapshot.server
        if snapshot.error:
            raise snapshot.error
        snapshot, last_applied = _read_further(call, snapshot, manifests)
    except Exception as error:
        return _not_judged(call, error, server=server)
    if manifests:
        report = preflight_report(name, judge_change(snapshot, manifests, last_applied, judge), Plan(), manifests)
    else:
        report = _upgrade_report(call, snapshot, judge)
    failure = preflight_failure(report, call.params["fail_on"])
    report["preflight"].update(passed=not failure, target_version=judge.options.target_version)
    return {**judged(report, failure), "impact": report["impact"]}


def _read_further(call: Call, snapshot: Snapshot, manifests: Sequence[Manifest]) -> tuple[Snapshot, dict[Ref, Json]]:
    """The snapshot with what could stop a rollout, and what `oc apply` last recorded on the manifests' objects."""
    refs = sorted({item.ref for item in manifests if item.watched and not item.delete and item.ref in snapshot.objects})
    if not snapshot.connected:
        return snapshot, last_applied_in(snapshot.objects[ref].raw for ref in refs)
    # A live snapshot leaves the record out, as it repeats file bodies.
    with Api(call.params) as api:
        return with_obstacles(api, snapshot), last_applied_in(api.get(ref.path) for ref in refs)


def _upgrade_report(call: Call, snapshot: Snapshot, judge: Judge) -> Json:
    """The report on readiness to upgrade. The plan is made from the plain diagnosis, as remediate will make it."""
    diagnosis = judge(snapshot)
    plan = plan_for(call, snapshot, judge)
    check_drift = call.params["check_drift"] and snapshot.connected
    verdict = judge_upgrade(
        snapshot, with_drift(snapshot, diagnosis, call.params) if check_drift else diagnosis, judge.options
    )
    return {**preflight_report(cluster_name(call.params), verdict, plan, ()), "drift_checked": check_drift}


_FAIL_ON = {"fail_on": {**REPORTING["fail_on"], "default": "warning"}}
PREFLIGHT = Operation(
    {**CONNECTION, **SOURCE, **DIAGNOSIS, **REPORTING, **_FAIL_ON, **CHANGE, **_GATE, **CHECK_DRIFT}, _preflight
)

from __future__ import annotations

from ..module_utils._base.errors import InputError, Refusal
from ..module_utils._diagnosis.findings import Status
from ..module_utils._kube.objects import Json
from ..module_utils._operations.repairing import REMEDIATE
from ..plugin_utils._fleet import MemberAction, artifacts, host_of, ledger_of, with_failed_hooks
from ..plugin_utils._ledger import Entry
from ..plugin_utils._reports.artifacts import artifact_name
from ..plugin_utils._reports.fleet import summary_of
from ..plugin_utils._reports.fleet_types import RepairOutcome
from ..plugin_utils._stages import Stage, StagedAction
from ..plugin_utils._waves import twins_refusal

FROM_ARTIFACTS = "artifacts"


class ActionModule(StagedAction, MemberAction):
    operation = REMEDIATE
    module = "remediate"
    # Whether the ledger keeps what triage found, and whether this task is a fleet's triage.
    _passed_over = _triage = False
    # What the host's earlier task of this round recorded.
    _earlier = Entry({})

    def _arguments(self, task_vars: Json) -> Json:
        self._triage = self.stage is Stage.TRIAGE
        arguments = super()._arguments(task_vars)
        if not self.stage:
            self._triage = bool(arguments.get("triage"))
        if self.stage is Stage.VERIFY:
            # The approved plan has been carried out, and the verification writes nothing.
            return {name: value for name, value in arguments.items() if name != "approved_plan"}
        if not self._triage:
            self._refuse_if_halted(task_vars)
        return _with_approval(arguments, task_vars)

    def _refuse_if_halted(self, task_vars: Json) -> None:
        host, ledger = host_of(task_vars), ledger_of(self.module, self._task, task_vars)
        entries = with_failed_hooks(ledger.entries(), task_vars)
        if host not in entries or not entries[host].due:
            return
        halts = sorted(entry.halt for entry in entries.values() if entry.halt)
        reason = halts[0] if halts else twins_refusal({name: entry.identity for name, entry in entries.items()})
        if reason:
            self._passed_over = True
            ledger.record(entries[host]._replace(due=False, hooked=False))
            raise Refusal(f"not started, since {reason}")

    def begins_round(self) -> bool:
        return self._triage

    def conclude(self, result: Json, task_vars: Json) -> None:
        if self._passed_over or self.confirmed:
            return
        if self.stage in (Stage.DIAGNOSE, Stage.REPAIR, Stage.VERIFY):
            entries = ledger_of(self.module, self._task, task_vars).entries()
            self._earlier = entries.get(host_of(task_vars), self._earlier)
        super().conclude(result, task_vars)

    def entry(self, result: Json, host: str) -> Entry:
        if self.stage is not Stage.DIAGNOSE:
            return self._outcome(result, host)._replace(hooked=self._earlier.hooked)
        if self.next_stage:
            summary = summary_of(result["report"], host, RepairOutcome.NOT_STARTED)
            return self._earlier._replace(summary=summary, halt="", hooked=bool(self.hooks))
        if self.is_selected(Stage.REPAIR):
            return self._outcome(result, host)
        return Entry(summary_of(result["report"], host))

    def _outcome(self, result: Json, host: str) -> Entry:
        report = result["report"]
        if self._triage:
            due = bool(result.get("due"))
            summary = summary_of(report, host, RepairOutcome.NOT_STARTED if due else RepairOutcome.NONE)
            return Entry(summary, identity=result.get("identity", ""), due=due)
        if result.get("failed"):
            return Entry(summary_of(report, host, RepairOutcome.FAILED), halt=f"{host} failed")
        repaired = result.get("changed") and not self._task.check_mode
        if repaired and report["status"] == Status.PROGRESSING and report["run"]["reboots_released"]:
            halt = f"the rollout on {host} has not finished within mco_timeout"
            return Entry(summary_of(report, host, RepairOutcome.ROLLING_OUT), halt=halt)
        return Entry(summary_of(report, host, RepairOutcome.REPAIRED if repaired else RepairOutcome.NONE))


def _with_approval(arguments: Json, task_vars: Json) -> Json:
    """In a workflow, the plan that the health check published is the approved one, on the cluster that it saw."""
    if arguments.get("approved_plan", FROM_ARTIFACTS) != FROM_ARTIFACTS:
        return arguments
    checks = dict(artifacts("health_check", task_vars))
    if not checks:
        if "approved_plan" in arguments:
            raise InputError("mco_approved_plan is 'artifacts', but no health check has passed any on to this job")
        return arguments
    check = checks.get(artifact_name("health_check", arguments["cluster_name"]))
    if not check or check["error"]:
        return {**arguments, "approved_plan": {}}
    seen = {"cluster_id": str(check["cluster_id"])} if check["cluster_id"] else {}
    return {**seen, **arguments, "approved_plan": str(check["plan"]["digest"])}

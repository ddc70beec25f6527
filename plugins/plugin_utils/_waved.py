"""The base of the actions that go through a fleet in waves: triage first, then each cluster unless one has failed."""

from __future__ import annotations

from typing import ClassVar

from ..module_utils._base.errors import InputError, Refusal
from ..module_utils._diagnosis.findings import Status
from ..module_utils._kube.objects import Json
from ._fleet import MemberAction, artifacts, host_of, ledger_of, with_failed_hooks
from ._ledger import Entry
from ._reports.artifacts import artifact_name
from ._reports.fleet import summary_of
from ._reports.fleet_types import RepairOutcome
from ._stages import Stage, StagedAction
from ._waves import twins_refusal

FROM_ARTIFACTS = "artifacts"


class WavedAction(StagedAction, MemberAction):
    # The module whose plan, as an earlier job of a workflow published it, is the approved one.
    planned_by: ClassVar[str]
    # Whether the ledger keeps what triage found, and whether this task is a fleet's triage.
    _passed_over = _triage = False
    # Whether the host is passed over only because an earlier one waits on purpose, which is no failure.
    _put_off = False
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
        return _with_approval(arguments, self.planned_by, task_vars)

    def _refuse_if_halted(self, task_vars: Json) -> None:
        host, ledger = host_of(task_vars), ledger_of(self.module, self._task, task_vars)
        entries = with_failed_hooks(ledger.entries(), task_vars)
        if host not in entries or not entries[host].due:
            return
        halts = sorted((entry.waits, entry.halt) for entry in entries.values() if entry.halt)
        twins = twins_refusal({name: entry.identity for name, entry in entries.items()})
        waits, reason = halts[0] if halts else (False, twins)
        if reason:
            self._passed_over, self._put_off = True, waits
            ledger.record(entries[host]._replace(due=False, hooked=False))
            raise Refusal(f"not started, since {reason}")

    def begins_round(self) -> bool:
        return self._triage

    def conclude(self, result: Json, task_vars: Json) -> None:
        if self._put_off:
            result["failed"] = False
            self.show(f"{host_of(task_vars)}: {result['msg']}")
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
        if not self._task.check_mode and report.get("run", {}).get("waits_for"):
            summary = summary_of(report, host, RepairOutcome.ROLLING_OUT)
            return Entry(summary, halt=f"the rollout on {host} waits for its next run", waits=True)
        repaired = result.get("changed") and not self._task.check_mode
        if repaired and report["status"] == Status.PROGRESSING and report["run"]["reboots_released"]:
            halt = f"the rollout on {host} has not finished within mco_timeout"
            return Entry(summary_of(report, host, RepairOutcome.ROLLING_OUT), halt=halt)
        return Entry(summary_of(report, host, RepairOutcome.REPAIRED if repaired else RepairOutcome.NONE))


def _with_approval(arguments: Json, module: str, task_vars: Json) -> Json:
    """In a workflow, the plan that an earlier job published is the approved one, on the cluster that it saw."""
    if arguments.get("approved_plan", FROM_ARTIFACTS) != FROM_ARTIFACTS:
        return arguments
    checks = dict(artifacts(module, task_vars))
    if not checks:
        if "approved_plan" in arguments:
            earlier = module.replace("_", " ")
            raise InputError(f"mco_approved_plan is 'artifacts', but no {earlier} has passed any on to this job")
        return arguments
    check = checks.get(artifact_name(module, arguments["cluster_name"]))
    if not check or check["error"]:
        return {**arguments, "approved_plan": {}}
    seen = {"cluster_id": str(check["cluster_id"])} if check["cluster_id"] else {}
    return {**seen, **arguments, "approved_plan": str(check["plan"]["digest"])}

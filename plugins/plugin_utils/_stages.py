"""The base of the actions that a role calls once for each stage: diagnose, repair and verify.

The stages are in roles/remediate/tasks. Each call tells the role which stage comes next, and one of them shows the
screen: the repair, or the diagnosis where no repair follows. The verification adds one only if it finds a new fault.
"""

from __future__ import annotations

import json
from enum import Enum
from pathlib import Path
from typing import Any

from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE
from ansible.playbook.task import Task

from ..module_utils._base.errors import InputError
from ..module_utils._kube.objects import Json
from ..module_utils._reports.report_types import Report
from ._action import OperationAction
from ._hooks import checked_hook
from ._reports.chains import serious_findings
from ._reports.next_command import Invocation


class Stage(Enum):
    """A role's stages. Each but triage has the tag of its name."""

    TRIAGE = "triage"
    DIAGNOSE = "diagnose"
    REPAIR = "repair"
    VERIFY = "verify"
    REPORT = "report"


_TAGGED = (Stage.DIAGNOSE, Stage.REPAIR, Stage.VERIFY, Stage.REPORT)


class StagedAction(OperationAction):
    # None in a task that is not a role's.
    stage: Stage | None = None
    next_stage: Stage | None = None
    # The files of the hooks that are to run, by option.
    hooks: Json
    # Whether the verification found nothing to add to the repair's result.
    confirmed = False
    _quiet = False

    def run(self, tmp: Any = None, task_vars: Json | None = None) -> Json:
        task_vars = task_vars or {}
        self.stage, self.hooks = self._stage_of(task_vars), {}
        if self.stage is Stage.DIAGNOSE and not any(map(self.is_selected, _TAGGED)):
            return {"changed": False, "skipped": True, "msg": "the tags select no stage of this role"}
        result = super().run(tmp, task_vars)
        if self.stage:
            result.update(next_stage=self.next_stage.value if self.next_stage else "", hooks=self.hooks)
        return result

    def _stage_of(self, task_vars: Json) -> Stage | None:
        role = self.role(task_vars)
        if not role:
            return None
        only_triage = str(self._variable(role.variable("triage"), task_vars) or "").strip()
        # Any text but a plain "no" counts as yes, which writes nothing.
        if only_triage and only_triage.lower() not in BOOLEANS_FALSE:
            return Stage.TRIAGE
        return Stage(str(task_vars["__mco_stage"]))

    def is_selected(self, stage: Stage) -> bool:
        """Whether --tags and --skip-tags let that stage run, with the tags that the play gives to the whole role."""
        outermost = self._task
        while getattr(outermost._parent, "_role", None) is self._task._role:
            outermost = outermost._parent
        play, probe = self._task.get_play(), Task(block=outermost)
        probe.set_loader(self._loader)
        probe.tags = [stage.value]
        return bool(probe.evaluate_tags(play.only_tags, play.skip_tags, {}))

    def check_invocation(self, task_vars: Json) -> list[str]:
        """Once the repair is made, a variable that the after hook has set can do no harm."""
        return [] if self.stage is Stage.VERIFY else super().check_invocation(task_vars)

    def _arguments(self, task_vars: Json) -> Json:
        if self.stage in (Stage.REPAIR, Stage.VERIFY) and _previous(task_vars).get("next_stage") != self.stage.value:
            raise InputError(f"the stage {self.stage.value} needs the stage diagnose: do not skip it. Nothing was done")
        arguments = super()._arguments(task_vars)
        if self.stage is Stage.DIAGNOSE and (role := self.role(task_vars)):
            given = self._resolved(role.hooks, task_vars)
            folder = str(task_vars["playbook_dir"])
            self.hooks = {name: checked_hook(name, path, folder, self._loader) for name, path in given.items()}
        return arguments

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        failure = result.pop("failure", "")
        if self.stage is Stage.DIAGNOSE and result.get("due"):
            self._decide_on_repair(result, params, failure)
        elif self.stage is Stage.VERIFY:
            self._compare_with_repair(result, task_vars, failure)
        elif params["triage"]:
            # A cluster that is due gets its screen after its repairs.
            self._quiet = bool(result.get("report", {}).get("run", {}).get("repairs"))
        elif self.stage is Stage.REPAIR and result["changed"] and not (result.get("failed") or self._task.check_mode):
            self.next_stage = Stage.VERIFY
        if not self.confirmed:
            super().publish(result, params, task_vars)

    def _decide_on_repair(self, result: Json, params: Json, failure: str) -> None:
        """Hands the cluster on to the repair, or else judges it as it stands."""
        report = result["report"]
        if report["run"]["error"]:
            report["run"]["check_mode"] = bool(self._task.check_mode)
        elif self.is_selected(Stage.REPAIR):
            self.next_stage, self._quiet = Stage.REPAIR, True
            if self._task.check_mode or not params["allow_repairs"]:
                self.hooks = {}
            return
        else:
            del report["run"]
        if failure:
            result.update(failed=True, msg=failure)

    def _compare_with_repair(self, result: Json, task_vars: Json, failure: str) -> None:
        """Where the cluster is worse than the repair left it, its new state replaces that in the repair's result."""
        repaired = json.loads(Path(_previous(task_vars)["stored_in"]).read_bytes())
        if failure:
            result.update(failed=True, msg=failure)
        report = result.get("report")
        if not result.get("failed") and _faults(result["report"]) <= _faults(repaired["report"]):
            self.confirmed = True
            return
        if report:
            report["run"] = repaired["report"]["run"]
        result.update(changed=True, run_id=repaired["run_id"])

    def screen(self, report: Json, invocation: Invocation) -> str:
        return "" if self._quiet else super().screen(report, invocation)

    def hand_over(self, result: Json, task_vars: Json) -> None:
        if self.confirmed:
            result["stored_in"] = _previous(task_vars)["stored_in"]
        elif self.stage is Stage.REPAIR and not result.get("failed"):
            self.store(result, task_vars)
        else:
            super().hand_over(result, task_vars)


def _previous(task_vars: Json) -> Json:
    """The result of the stage before this one."""
    return task_vars.get("__mco_call") or {}


def _faults(report: Report) -> set[str]:
    """A cluster that could not be read has a fault too, also where mco_fail_on lets that pass."""
    return {finding["id"] for finding in serious_findings(report)} | ({"unread"} if report["error"] else set())

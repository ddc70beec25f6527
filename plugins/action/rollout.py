from __future__ import annotations

from ..module_utils._kube.objects import Json
from ..module_utils._operations.arguments import REMEDIATING
from ..module_utils._operations.rollout import GATE_TALK, ROLLING_OUT, ROLLOUT
from ..module_utils._reports.report_types import RolloutState
from ..plugin_utils._manifests import ManifestAction
from ..plugin_utils._roles import GATE
from ..plugin_utils._stages import Stage
from ..plugin_utils._waved import WavedAction


class ActionModule(ManifestAction, WavedAction):
    operation = ROLLOUT
    module = planned_by = next_playbook = "rollout"
    next_options = {name: option for name, option in ROLLING_OUT.items() if name not in GATE_TALK}  # noqa: RUF012

    def _arguments(self, task_vars: Json) -> Json:
        arguments = super()._arguments(task_vars)
        if not self.stage:
            return arguments
        # In the role only the gate's own tasks can pass a canary, and no variable.
        kept = {name: value for name, value in arguments.items() if name not in GATE_TALK}
        verdict = self._variable("__mco_verdict", task_vars) if self.stage is Stage.REPAIR else None
        verdict = {str(name): str(value) for name, value in (verdict or {}).items()}
        return {**kept, **verdict, "has_gate": bool(self._resolved(GATE, task_vars))}

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        if result.get("state") == RolloutState.TAKEN_BACK:
            # What is left to mend is no longer the rollout's.
            self.next_playbook, self.next_options = "remediate", REMEDIATING
        if self.stage is Stage.REPAIR and result.get("at_gate"):
            self.next_stage = Stage.REPAIR
            return
        super().publish(result, params, task_vars)

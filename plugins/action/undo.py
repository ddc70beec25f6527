from __future__ import annotations

from ..module_utils._kube.objects import Json
from ..module_utils._operations.undoing import UNDO
from ..plugin_utils._action import OperationAction
from ..plugin_utils._reports.runs import not_undone_lines, run_table


class ActionModule(OperationAction):
    operation = UNDO
    next_playbook = "undo"
    next_options = UNDO.argument_spec

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        super().publish(result, params, task_vars)
        if "runs" in result:
            self.show("\n".join(run_table(result["runs"])))
        if "not_undone" in result:
            self.show("\n".join(not_undone_lines(result)))

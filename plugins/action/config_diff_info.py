from __future__ import annotations

from ..module_utils._kube.objects import Json
from ..module_utils._operations.config_diff import CONFIG_DIFF_INFO
from ..module_utils._reports.differences import difference_screen
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = CONFIG_DIFF_INFO

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        """A task that registers its result has its own use for it."""
        if not self._task.register:
            super().publish(result, params, task_vars)
            for difference in result.get("diffs", ()):
                self.show("\n".join(difference_screen(difference)))

from __future__ import annotations

from ..module_utils._kube.objects import Json
from ..module_utils._operations.history import HISTORY_INFO
from ..plugin_utils._action import OperationAction
from ..plugin_utils._reports.next_command import Invocation
from ..plugin_utils._reports.timeline import history_screen


class ActionModule(OperationAction):
    operation = HISTORY_INFO

    def screen(self, report: Json, invocation: Invocation) -> str:
        return history_screen(report)

from __future__ import annotations

from ansible.utils.display import Display

from ..module_utils._kube.objects import Json
from ..module_utils._operations.diagnosis import HEALTH_CHECK
from ..plugin_utils._baseline import against_baseline
from ..plugin_utils._fleet import MemberAction, play_hosts
from ..plugin_utils._reports.fleet_screen import MOST_SCREENS


class ActionModule(MemberAction):
    operation = HEALTH_CHECK
    module = "health_check"

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        if params["baseline"] and "report" in result:
            result["report"] = against_baseline(result["report"], params["baseline"])
        super().publish(result, params, task_vars)

    def shows_screen(self, task_vars: Json) -> bool:
        """In the role a large fleet gets one screen, which the summing up shows."""
        is_large = self.role(task_vars) and len(play_hosts(task_vars)) > MOST_SCREENS
        return not is_large or Display().verbosity > 0

    def hand_over(self, result: Json, task_vars: Json) -> None:
        super().hand_over(result, task_vars)
        if "stored_in" in result and not self.shows_screen(task_vars):
            # Ansible spends eight lines on each different message. The role restores the whole result.
            result.pop("report_files", None)
            result.update(why=result["msg"], msg="the cluster needs a person: see the fleet's screen below")

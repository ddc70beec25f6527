from __future__ import annotations

from ..module_utils._kube.objects import Json
from ..module_utils._operations.preflight import PREFLIGHT
from ..plugin_utils._fleet import MemberAction
from ..plugin_utils._manifests import ManifestAction
from ..plugin_utils._reports.next_command import Invocation
from ..plugin_utils._reports.preflight import preflight_screen


class ActionModule(ManifestAction, MemberAction):
    operation = PREFLIGHT
    module = "preflight"

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        super().publish(result, params, task_vars)
        blank = [name for name in ("mco_manifests", "mco_deletions") if name in task_vars]
        if blank and not (params["manifests"] or params["deletions"]):
            warning = f"{blank[0]} is blank, so no change was judged: this was a check of readiness to upgrade"
            result["warnings"] = [*result.get("warnings", ()), warning]

    def screen(self, report: Json, invocation: Invocation) -> str:
        return preflight_screen(report, invocation)

    def shorten(self, result: Json) -> None:
        super().shorten(result)
        if "report" not in result:
            result.pop("impact", None)

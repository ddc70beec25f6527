from __future__ import annotations

import contextlib
import os

from ansible.errors import AnsibleError

from ..module_utils._model.errors import InputError
from ..module_utils._model.objects import Json
from ..module_utils._operations.preflight import PREFLIGHT
from ..module_utils._reports.next_command import Invocation
from ..module_utils._reports.preflight import preflight_screen
from ..module_utils._reports.report import unknown_report
from ..plugin_utils._fleet import host_of
from ..plugin_utils._manifests import ManifestAction
from ..plugin_utils._publishing import write_reports


class ActionModule(ManifestAction):
    operation = PREFLIGHT

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        super().publish(result, params, task_vars)
        blank = [name for name in ("mco_manifests", "mco_deletions") if name in task_vars]
        if blank and not (params["manifests"] or params["deletions"]):
            warning = f"{blank[0]} is blank, so no change was judged: this was a check of readiness to upgrade"
            result["warnings"] = [*result.get("warnings", ()), warning]

    def conclude(self, result: Json, task_vars: Json) -> None:
        """A run that was refused must not leave an earlier run's pass as its report."""
        if "report" in result:
            return
        with contextlib.suppress(AnsibleError, InputError):
            spec = {name: PREFLIGHT.argument_spec[name] for name in ("report_dir", "cluster_name", "source")}
            given = self._resolved(spec, task_vars)
            if "report_dir" in given:
                name = given.get("cluster_name", host_of(task_vars))
                report = unknown_report(name, str(result.get("msg")), live="source" not in given)
                write_reports({**report, "impact": []}, os.path.expanduser(given["report_dir"]))

    def screen(self, report: Json, invocation: Invocation) -> str:
        return preflight_screen(report, invocation)

    def shorten(self, result: Json) -> None:
        super().shorten(result)
        if "report" not in result:
            result.pop("impact", None)

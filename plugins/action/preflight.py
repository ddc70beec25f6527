from __future__ import annotations

from ..module_utils._model.objects import Json
from ..module_utils._operations.preflight import PREFLIGHT
from ..module_utils._reports.next_command import Invocation
from ..module_utils._reports.preflight import preflight_screen
from ..plugin_utils._manifests import ManifestAction


class ActionModule(ManifestAction):
    operation = PREFLIGHT

    def screen(self, report: Json, invocation: Invocation) -> str:
        return preflight_screen(report, invocation)

    def shorten(self, result: Json) -> None:
        super().shorten(result)
        if "report" not in result:
            result.pop("impact", None)

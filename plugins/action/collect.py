from __future__ import annotations

from ..module_utils._base.text import count, listing
from ..module_utils._kube.objects import Json
from ..module_utils._operations.collect import COLLECT
from ..plugin_utils._action import OperationAction
from ..plugin_utils._publishing import write_file
from ..plugin_utils._reports.screen import labelled


class ActionModule(OperationAction):
    operation = COLLECT

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        dump = bytes.fromhex(result.pop("dump", ""))
        super().publish(result, params, task_vars)
        if not dump:
            return
        result["path"] = write_file(params["report_dir"] or ".", f"{params['cluster_name']}.dump.json.gz", dump)
        self.show(
            labelled("SAVED", f"{count(result['objects'], 'object')} in {len(dump) // 1024 + 1} KB: {result['path']}")
        )
        if differing := result["differing_findings"]:
            warning = f"the dump and its source differ in {listing(differing)}: send health_check's report along"
            result["warnings"] = [*result.get("warnings", ()), warning]

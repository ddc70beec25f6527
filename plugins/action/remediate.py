from __future__ import annotations

from ..module_utils._operations.repairing import REMEDIATE
from ..plugin_utils._waved import WavedAction


class ActionModule(WavedAction):
    operation = REMEDIATE
    module = "remediate"
    planned_by = "health_check"

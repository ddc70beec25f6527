from __future__ import annotations

from ..module_utils._operations.diagnosis import HEALTH_CHECK
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = HEALTH_CHECK

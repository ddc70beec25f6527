from __future__ import annotations

from ..module_utils._operations.drift import NODE_DRIFT_INFO
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = NODE_DRIFT_INFO

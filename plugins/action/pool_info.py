from __future__ import annotations

from ..module_utils._operations.diagnosis import POOL_INFO
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = POOL_INFO

from __future__ import annotations

from ..module_utils._operations.repairing import REMEDIATE
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = REMEDIATE

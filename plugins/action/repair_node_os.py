from __future__ import annotations

from ..module_utils._operations.nodes import REPAIR_NODE_OS
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = REPAIR_NODE_OS

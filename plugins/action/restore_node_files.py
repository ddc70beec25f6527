from __future__ import annotations

from ..module_utils._operations.nodes import RESTORE_NODE_FILES
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = RESTORE_NODE_FILES

from __future__ import annotations

from ..module_utils._operations.nodes import REVIVE_NODE
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = REVIVE_NODE

from __future__ import annotations

from ..module_utils._operations.nodes import FORCE_VALIDATE_NODE
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = FORCE_VALIDATE_NODE

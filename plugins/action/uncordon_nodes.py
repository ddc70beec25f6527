from __future__ import annotations

from ..module_utils._operations.nodes import UNCORDON_NODES
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = UNCORDON_NODES

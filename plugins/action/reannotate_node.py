from __future__ import annotations

from ..module_utils._operations.nodes import REANNOTATE_NODE
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = REANNOTATE_NODE

from __future__ import annotations

from ..module_utils._operations.nodes import RECREATE_RENDERED_CONFIG
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = RECREATE_RENDERED_CONFIG

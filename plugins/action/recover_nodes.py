from __future__ import annotations

from ..module_utils._operations.nodes import RECOVER_NODES
from ..plugin_utils._stages import StagedAction


class ActionModule(StagedAction):
    operation = RECOVER_NODES

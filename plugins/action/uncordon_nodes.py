from __future__ import annotations

from ..module_utils._operations.nodes import UNCORDON_NODES
from ..plugin_utils._stages import StagedAction


class ActionModule(StagedAction):
    operation = UNCORDON_NODES

from __future__ import annotations

from ..module_utils._operations.pruning import PRUNE_RENDERED_CONFIGS
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = PRUNE_RENDERED_CONFIGS

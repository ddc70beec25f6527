from __future__ import annotations

from ..module_utils._operations.everyday import UNPAUSE_POOLS
from ..plugin_utils._stages import StagedAction


class ActionModule(StagedAction):
    operation = UNPAUSE_POOLS

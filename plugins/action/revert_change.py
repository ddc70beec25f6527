from __future__ import annotations

from ..module_utils._operations.everyday import REVERT_CHANGE
from ..plugin_utils._stages import StagedAction


class ActionModule(StagedAction):
    operation = REVERT_CHANGE

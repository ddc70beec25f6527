from __future__ import annotations

from ..module_utils._operations.everyday import UNBLOCK_DRAINS
from ..plugin_utils._stages import StagedAction


class ActionModule(StagedAction):
    operation = UNBLOCK_DRAINS

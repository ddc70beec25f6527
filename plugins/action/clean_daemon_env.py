from __future__ import annotations

from ..module_utils._operations.repairing import CLEAN_DAEMON_ENV
from ..plugin_utils._stages import StagedAction


class ActionModule(StagedAction):
    operation = CLEAN_DAEMON_ENV

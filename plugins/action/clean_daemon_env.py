from __future__ import annotations

from ..module_utils._operations.repairing import CLEAN_DAEMON_ENV
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = CLEAN_DAEMON_ENV

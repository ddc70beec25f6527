from __future__ import annotations

from ..module_utils._operations.custom_configs import FIX_GENERATED_CONFIGS
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = FIX_GENERATED_CONFIGS

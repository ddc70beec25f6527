from __future__ import annotations

from ..module_utils._operations.custom_configs import FIX_GENERATED_CONFIGS
from ..plugin_utils._stages import StagedAction


class ActionModule(StagedAction):
    operation = FIX_GENERATED_CONFIGS

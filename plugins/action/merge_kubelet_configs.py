from __future__ import annotations

from ..module_utils._operations.custom_configs import MERGE_KUBELET_CONFIGS
from ..plugin_utils._stages import StagedAction


class ActionModule(StagedAction):
    operation = MERGE_KUBELET_CONFIGS

from __future__ import annotations

from ..module_utils._operations.diagnosis import DIAGNOSIS_INFO
from ..plugin_utils._action import OperationAction


class ActionModule(OperationAction):
    operation = DIAGNOSIS_INFO

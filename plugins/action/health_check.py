from __future__ import annotations

from ..module_utils._operations.diagnosis import HEALTH_CHECK
from ..plugin_utils._fleet import MemberAction


class ActionModule(MemberAction):
    operation = HEALTH_CHECK
    module = "health_check"

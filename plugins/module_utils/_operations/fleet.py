"""The options of the two modules that work on the whole fleet. Their action plugins do the work."""

from __future__ import annotations

from .._base.errors import InputError
from .._kube.objects import Json
from .arguments import NAMES, REPORTING
from .operation import Call, Operation


def _control_node_only(call: Call) -> Json:
    raise InputError("this module works on the control node only, through its action plugin")


_RESULTS_OF = {
    "type": "str",
    "choices": ["health_check", "remediate", "artifacts", "preflight"],
    "default": "health_check",
}

FLEET_REPORT = Operation({"results_of": _RESULTS_OF, "report_dir": REPORTING["report_dir"]}, _control_node_only)
FLEET_WAVES = Operation({"canaries": NAMES, "wave_size": {"type": "int", "default": 5}}, _control_node_only)

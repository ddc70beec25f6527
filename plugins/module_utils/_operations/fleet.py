"""The options of the two modules that work on the whole fleet. Their action plugins do the work."""

from __future__ import annotations

from .._base.errors import InputError
from .._kube.objects import Json
from .arguments import BASELINE, NAMES, REPORT_FILES
from .operation import Call, Operation


def _control_node_only(call: Call) -> Json:
    raise InputError("this module works on the control node only, through its action plugin")


_RESULTS_OF = {
    "type": "str",
    "choices": ["health_check", "remediate", "artifacts", "preflight", "rollout"],
    "default": "health_check",
}

WEBHOOK: Json = {"webhook": {"type": "str", "no_log": True}}
FLEET_REPORT = Operation({"results_of": _RESULTS_OF, **REPORT_FILES, **BASELINE, **WEBHOOK}, _control_node_only)
WAVES: Json = {"canaries": NAMES, "wave_size": {"type": "int", "default": 5}}
_TRIAGED_BY = {"type": "str", "choices": ["remediate", "rollout"], "default": "remediate"}
FLEET_WAVES = Operation({**WAVES, "results_of": _TRIAGED_BY}, _control_node_only)

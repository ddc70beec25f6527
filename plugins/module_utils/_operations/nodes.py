"""The operations that repair nodes: the two that choose their cures, and one for each step."""

from __future__ import annotations

from functools import partial
from typing import Callable

from .._kube.objects import Json
from .._planning.repair import Planner
from .._subjects.nodes import repairs, requests
from .._subjects.nodes.requests import on_request
from .._subjects.nodes.steps import CURRENT, DESIRED, EVERYTHING
from .arguments import DRIFT_CHOICES, NODE_WORK, REPAIRING, UNCORDON_CHOICES
from .operation import Call, Operation
from .repairing import repair_operation, run_repairs

# A step answers for itself, whatever else is wrong with the cluster.
_NO_RULE = ("",)


def step_operation(planner_for: Callable[[Call], Planner], choices: Json | None = None) -> Operation:
    def run(call: Call) -> Json:
        result = run_repairs(call, [planner_for(call)], _NO_RULE)
        reasons = [hold["reason"] for repair in result["report"]["plan"]["repairs"] for hold in repair["holds"]]
        if reasons and call.params["fail_on"] != "never":
            return {"failed": True, "msg": f"held: {'; '.join(dict.fromkeys(reasons))}", **result}
        return result

    return Operation({**REPAIRING, **NODE_WORK, **(choices or {})}, run)


RECOVER_NODES = repair_operation([repairs.plan_recovery], repairs.RECOVERY_RULES, {**NODE_WORK, **DRIFT_CHOICES})
UNCORDON_NODES = repair_operation([repairs.plan_uncordons], repairs.UNCORDON_RULES, {**NODE_WORK, **UNCORDON_CHOICES})

RESTORE_NODE_FILES = step_operation(lambda call: on_request(repairs.restoration_of))
FORCE_VALIDATE_NODE = step_operation(lambda call: on_request(requests.forcing))
REPAIR_NODE_OS = step_operation(lambda call: on_request(repairs.os_repair_of))
REVIVE_NODE = step_operation(lambda call: on_request(requests.revival))
RECREATE_RENDERED_CONFIG = step_operation(lambda call: requests.plan_recreations)
REANNOTATE_NODE = step_operation(
    lambda call: on_request(partial(requests.reannotation, call.params["rewrite"])),
    {"rewrite": {"type": "str", "choices": [DESIRED, CURRENT, EVERYTHING], "default": DESIRED}},
)

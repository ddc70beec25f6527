"""The operations that touch someone else's object, and so wait until it is named."""

from __future__ import annotations

from .._diagnosis.findings import Trait
from .._subjects.catalogue import RULES
from .._subjects.drains.repairs import plan_unblocking
from .._subjects.drains.rules import NODE_DRAIN_BLOCKED
from .._subjects.nodes.repairs import RECOVERY_RULES, plan_recovery
from .._subjects.pools.repairs import plan_unpauses
from .._subjects.pools.rules import POOL_PAUSED
from .._subjects.reverts.repairs import plan_reverts
from .arguments import DRAIN_CHOICES, NODE_WORK, REVERT_CHOICES, UNPAUSE_CHOICES
from .repairing import repair_operation

_BLAMING = [rule.id for rule in RULES if Trait.BLAMES_CHANGE in rule.traits]

REVERT_CHANGE = repair_operation(
    [plan_reverts, plan_recovery], [*_BLAMING, *RECOVERY_RULES], {**NODE_WORK, **REVERT_CHOICES}
)
UNPAUSE_POOLS = repair_operation([plan_unpauses], [POOL_PAUSED], UNPAUSE_CHOICES)
UNBLOCK_DRAINS = repair_operation([plan_unblocking], [NODE_DRAIN_BLOCKED], DRAIN_CHOICES)

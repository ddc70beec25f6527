"""Every rule, by subject."""

from __future__ import annotations

from . import (
    cluster_operator,
    daemons,
    drains,
    machine_configs,
    missing_configs,
    node_disks,
    node_outages,
    node_updates,
    pools,
    unexplained_nodes,
)
from .rule import Rule

RULES: tuple[Rule, ...] = (
    *cluster_operator.RULES,
    *daemons.RULES,
    *drains.RULES,
    *machine_configs.RULES,
    *missing_configs.RULES,
    *node_disks.RULES,
    *node_outages.RULES,
    *node_updates.RULES,
    *pools.RULES,
    *unexplained_nodes.RULES,
)

"""Every rule, by subject."""

from __future__ import annotations

from . import (
    cluster_operator,
    custom_configs,
    daemons,
    drains,
    fatal_configs,
    generated_configs,
    machine_configs,
    missing_configs,
    node_disks,
    node_outages,
    node_updates,
    pools,
    proxy,
    registries,
    runs,
    unexplained_nodes,
)
from .rule import Rule

# The findings that only preflight makes.
PREFLIGHT_IDS = ("control_plane_quorum_at_risk", "manifest_field_unknown")
RULES: tuple[Rule, ...] = (
    *cluster_operator.RULES,
    *custom_configs.RULES,
    *daemons.RULES,
    *drains.RULES,
    *fatal_configs.RULES,
    *generated_configs.RULES,
    *machine_configs.RULES,
    *missing_configs.RULES,
    *node_disks.RULES,
    *node_outages.RULES,
    *node_updates.RULES,
    *pools.RULES,
    *proxy.RULES,
    *registries.RULES,
    *runs.RULES,
    *unexplained_nodes.RULES,
)

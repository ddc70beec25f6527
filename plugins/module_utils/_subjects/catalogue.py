"""Every rule, by subject."""

from __future__ import annotations

from .._diagnosis.rule import Rule
from .custom_configs import generated_rules as generated_configs
from .custom_configs import owner_rules as custom_configs
from .drains import rules as drains
from .machine_configs import fatal_rules as fatal_configs
from .machine_configs import invalid_rules as machine_configs
from .nodes import disk_rules as node_disks
from .nodes import missing_config_rules as missing_configs
from .nodes import outage_rules as node_outages
from .nodes import unexplained_rules as unexplained_nodes
from .nodes import update_rules as node_updates
from .operator import pod_rules as daemons
from .operator import status_rules as cluster_operator
from .pools import rules as pools
from .proxy import rules as proxy
from .registries import rules as registries
from .runs import rules as runs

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

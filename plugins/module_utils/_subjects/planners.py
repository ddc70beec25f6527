"""Every planner that `remediate` asks, causes before symptoms."""

from __future__ import annotations

from .._planning.repair import Planner
from .custom_configs.merge_repairs import plan_merges
from .custom_configs.orphan_repairs import plan_finalizers, plan_orphans
from .custom_configs.rewrite_repairs import plan_rewrites
from .nodes.repairs import plan_recovery, plan_uncordons
from .proxy.repairs import plan_daemon_env
from .registries.repairs import plan_registry_sources

PLANNERS: tuple[Planner, ...] = (
    plan_registry_sources,
    # Orphans first: from 4.7 the sync of any owner deletes the outdated ones, settings and all.
    plan_orphans,
    plan_finalizers,
    plan_merges,
    plan_rewrites,
    plan_daemon_env,
    plan_recovery,
    plan_uncordons,
)

"""Every planner that `remediate` asks, causes before symptoms."""

from __future__ import annotations

from .daemon_env import plan_daemon_env
from .merge_configs import plan_merges
from .nodes import plan_recovery, plan_uncordons
from .orphans import plan_finalizers, plan_orphans
from .registries import plan_registry_sources
from .repair import Planner
from .rewrites import plan_rewrites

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

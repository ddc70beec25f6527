"""Every planner that `remediate` asks, causes before symptoms."""

from __future__ import annotations

from .daemon_env import plan_daemon_env
from .registries import plan_registry_sources
from .repair import Planner

PLANNERS: tuple[Planner, ...] = (
    plan_registry_sources,
    plan_daemon_env,
)

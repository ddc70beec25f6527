"""Importing a module here registers its steps with `run.perform`. The planners bring the checks that journals hold."""

from __future__ import annotations

from .._engine import writes
from . import planners
from .custom_configs import performers as controller_log
from .nodes.performers import files, forcing, metadata, recreation

__all__ = ["controller_log", "files", "forcing", "metadata", "planners", "recreation", "writes"]

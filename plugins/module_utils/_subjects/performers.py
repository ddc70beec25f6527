"""Importing a module here registers its steps with `run.perform`. The planners bring the checks that journals hold."""

from __future__ import annotations

from .._repairs import planners
from . import controller_log, writes
from .nodes import files, forcing, metadata, recreation

__all__ = ["controller_log", "files", "forcing", "metadata", "planners", "recreation", "writes"]

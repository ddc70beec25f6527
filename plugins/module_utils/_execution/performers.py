"""Importing a module here registers its steps with `run.perform`."""

from __future__ import annotations

from . import controller_log, writes
from .nodes import files, forcing, metadata, recreation

__all__ = ["controller_log", "files", "forcing", "metadata", "recreation", "writes"]

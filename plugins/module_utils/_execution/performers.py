"""Importing a module here registers its steps with `run.perform`."""

from __future__ import annotations

from . import controller_log, writes

__all__ = ["controller_log", "writes"]

"""Importing a module here registers its steps with `run.perform`."""

from __future__ import annotations

from . import writes

__all__ = ["writes"]

"""Tells the files of a config with which a node cannot come up."""

from __future__ import annotations

from .machine_configs import MachineConfig
from .registries import fatal_registry_files


def fatal_files(config: MachineConfig) -> dict[str, dict[str, str]]:
    """The faults of each such file, by its path."""
    return fatal_registry_files(config)

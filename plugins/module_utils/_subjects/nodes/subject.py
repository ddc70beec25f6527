"""Nodes that are stuck, and their cures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._planning.kit import RepairKit
from ..subject import Subject
from . import certificate_rules, disk_rules, missing_config_rules, os_rules, outage_rules, update_rules
from .unexplained_rules import last_resorts

if TYPE_CHECKING:
    from ..._engine.run import Performers


def _repairs() -> RepairKit:
    from .cures import RestartOstree, RewriteRecord
    from .force_steps import AddKernelArguments, ForceUpdate, RemoveForceFile, RepeatOsUpdate, Revive
    from .lost_configs import RecreateConfig
    from .repairs import plan_recovery, plan_uncordons
    from .steps import PutBackFiles, Reannotate, RestoreFiles, Uncordon

    forced = [ForceUpdate, RepeatOsUpdate, Revive, AddKernelArguments, RemoveForceFile, RestartOstree, RewriteRecord]
    return RepairKit(
        [plan_recovery, plan_uncordons], [*forced, RecreateConfig, Reannotate, RestoreFiles, PutBackFiles, Uncordon]
    )


def _performers() -> Performers:
    from .performers import curing, files, forcing, metadata, recreation

    return {
        **curing.PERFORMERS,
        **files.PERFORMERS,
        **forcing.PERFORMERS,
        **metadata.PERFORMERS,
        **recreation.PERFORMERS,
    }


SUBJECT = Subject(
    (
        *certificate_rules.RULES,
        *missing_config_rules.RULES,
        *disk_rules.RULES,
        *os_rules.RULES,
        *outage_rules.RULES,
        *update_rules.RULES,
    ),
    last_resorts,
    repairs=_repairs,
    performers=_performers,
)

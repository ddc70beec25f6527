"""KubeletConfigs and ContainerRuntimeConfigs, and the MachineConfigs that are generated for them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._planning.kit import RepairKit, Reverter
from ..subject import Subject
from . import generated_rules, owner_rules

if TYPE_CHECKING:
    from ..._engine.run import Performers


def _repairs() -> RepairKit:
    from .merge_repairs import plan_merges
    from .orphan_guard import review_orphans
    from .orphan_repairs import plan_finalizers, plan_orphans
    from .rewrite_repairs import KeepLog, RestartController, Rewritten, plan_rewrites
    from .side_effects import with_all_settings
    from .steps import Generated, RecordConfig
    from .undo import concerns_owners, plan_restoration

    return RepairKit(
        # Orphans first: the sync of any owner can delete the outdated ones, settings and all.
        planners=[plan_orphans, plan_finalizers, plan_merges, plan_rewrites],
        steps=[Generated, KeepLog, RecordConfig, RestartController, Rewritten],
        reviews=[review_orphans],
        describers=[with_all_settings],
        reverters=[Reverter("configs", concerns_owners, plan_restoration)],
    )


def _performers() -> Performers:
    from .performers import PERFORMERS

    return PERFORMERS


SUBJECT = Subject((*owner_rules.RULES, *generated_rules.RULES), repairs=_repairs, performers=_performers)

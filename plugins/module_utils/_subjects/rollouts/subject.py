"""Changes that are rolled out canary first, and taken back if a node fails."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._planning.kit import RepairKit
from ..subject import Subject

if TYPE_CHECKING:
    from ..._engine.run import Performers


def _repairs() -> RepairKit:
    from .planning import left_to_rollout
    from .steps import CreateSource, EditSource, RecordApplied, RollOut
    from .taking_back import plan_revivals

    steps = [CreateSource, EditSource, RecordApplied, RollOut]
    return RepairKit(steps=steps, describers=[left_to_rollout], aftercare=[plan_revivals])


def _performers() -> Performers:
    from .performers import pacing, recording

    return {**pacing.PERFORMERS, **recording.PERFORMERS}


SUBJECT = Subject(repairs=_repairs, performers=_performers)

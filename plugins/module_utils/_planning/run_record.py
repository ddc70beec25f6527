"""What a recorded run did, as `undo` needs to know it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from .._kube.objects import Json
from .repair import Repair
from .steps import Patch, Step


class RecordedStep(NamedTuple):
    """A step that was reached."""

    repair: Repair
    step: Step
    notes: Json
    # False where the run died over it, so that its write may not have landed.
    certain: bool = True


class RunRecord(NamedTuple):
    run_id: str
    recorded: list[RecordedStep]
    # The ids of the findings that were critical when the run began.
    critical: frozenset[str] = frozenset()
    unfinished: bool = False
    # The pools of the batch that it did not finish.
    pools: tuple[str, ...] = ()


def net_patches(recorded: Iterable[RecordedStep]) -> list[RecordedStep]:
    """The steps, with all patches of one field as one that leads from its first value to its last."""
    found: dict[object, RecordedStep] = {}
    for position, done in enumerate(recorded):
        step = done.step
        if not isinstance(step, Patch):
            found[position] = done
            continue
        key = (step.ref, step.uid, *step.path)
        first = found[key].step if key in found else step
        found[key] = done._replace(step=replace(step, before=first.before) if isinstance(first, Patch) else step)
    return list(found.values())

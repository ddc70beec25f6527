"""A subject: all that the collection knows about one part of the MCO."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Callable, NamedTuple

from .._diagnosis.rule import Rule

if TYPE_CHECKING:
    from .._engine.run import Performers
    from .._planning.kit import RepairKit


class Subject(NamedTuple):
    """What one subject offers.

    Ansible compiles a collection anew in every run, so the repairs are imported only by a run that needs them.
    """

    rules: Sequence[Rule] = ()
    # Makes the rules that speak only where all the others are silent.
    last_resorts: Callable[[Sequence[Rule]], Sequence[Rule]] | None = None
    # The rule ids of findings that it makes outside a diagnosis.
    other_ids: Sequence[str] = ()
    repairs: Callable[[], RepairKit] | None = None
    performers: Callable[[], Performers] | None = None

"""A rule: a pure function from a snapshot to findings, and the inputs that it cannot do without."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Callable, NamedTuple

from .._base.options import Options
from .._kube.kinds import Kind
from .._mco.snapshot import Snapshot
from .findings import Finding


class Skipped(Exception):
    """Raised by a rule that lacks an input. Its message goes into the report's `skipped`."""


class Rule(NamedTuple):
    id: str
    find: Callable[[Snapshot, Options], Iterable[Finding]]
    # The rule is skipped unless the snapshot has these kinds complete.
    needs: tuple[Kind, ...] = ()

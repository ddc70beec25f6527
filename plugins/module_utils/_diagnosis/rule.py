"""A rule: a pure function from a snapshot to findings, and all that others need to know about it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Callable, NamedTuple

from .._base.options import Options
from .._kube.kinds import Kind
from .._mco.context import is_called_for
from .._mco.daemon.messages import MessageKind
from .._mco.snapshot import Snapshot
from .findings import Finding, Trait

# Whether the first finding, a symptom, is explained by the second.
Link = Callable[[Snapshot, Finding, Finding], bool]
# Gives a reason for each input that one of a rule's checks lacks.
Gap = Callable[[Snapshot, Options], Iterable[str]]


class Skipped(Exception):
    """Raised by a rule that lacks an input. Its message goes into the report's `skipped`."""


def always(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return True


def sharing(kind: Kind) -> Link:
    """Links two findings that name the same object of this kind."""
    return lambda snapshot, symptom, cause: any(ref.kind == kind.name for ref in symptom.refs & cause.refs)


def key_is(*keys: str) -> Link:
    """Links a symptom that has one of these keys."""
    return lambda snapshot, symptom, cause: symptom.key in keys


def same_bad_config(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return not set(symptom.bad_configs).isdisjoint(cause.bad_configs)


def all_of(*needed: Kind) -> Gap:
    """The gap of a rule that judges the objects at hand, where some of these kinds were not collected."""
    return lambda snapshot, options: (snapshot.why_incomplete(kind) for kind in needed if kind not in snapshot.complete)


def context_of(*wanted: Kind, in_dumps: bool = False) -> Gap:
    """The gap of a rule whose context kinds were called for and not read. Few dumps have them, so that is no news."""
    return lambda snapshot, options: (
        snapshot.why_incomplete(kind)
        for kind in wanted
        if is_called_for(snapshot, kind) and not snapshot.knows_all(kind)
        if kind.name in snapshot.gaps or (in_dumps and not snapshot.live and not snapshot.all(kind))
    )


class Cause(NamedTuple):
    """What can be behind a rule's findings. A repair is held while its cause stands, so `when` wants evidence."""

    # A rule's id, or a trait that any rule may have.
    source: str | Trait
    when: Link = always


@dataclass(frozen=True)
class Rule:
    id: str
    find: Callable[[Snapshot, Options], Iterable[Finding]]
    # The rule is skipped unless the snapshot has these kinds complete.
    needs: Sequence[Kind] = ()
    # Each is listed as skipped, beside what the rule found.
    gaps: Sequence[Gap] = ()
    traits: Collection[Trait] = ()
    # No chain of causes may lead back to its start.
    causes: Sequence[Cause] = ()
    # The complaints of a Degraded node that it accounts for.
    explains: Collection[MessageKind] = ()
    # For the author of a change that would bring the fault, where the usual advice is about a repair.
    advice_for_author: str = ""
    # Sees all findings before they are linked, and returns those that stay.
    revise: Callable[[Snapshot, Sequence[Finding]], list[Finding]] | None = None

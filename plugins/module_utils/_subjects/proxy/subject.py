"""The cluster's proxy, as the daemons and the nodes have it."""

from __future__ import annotations

from ..._planning.kit import RepairKit
from ..subject import Subject
from .rules import RULES


def _repairs() -> RepairKit:
    from .repairs import DaemonsRolledOut, SetDaemonProxy, guard_undo, plan_daemon_env

    return RepairKit([plan_daemon_env], [SetDaemonProxy, DaemonsRolledOut], undo_guards=[guard_undo])


SUBJECT = Subject(RULES, repairs=_repairs)

"""What cluster-etcd-operator says about etcd's members."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._kube import kinds
from .releases import Behaviour
from .snapshot import Snapshot, remembered

_AVAILABLE, _DEGRADED, _STALE = "EtcdMembersAvailable", "EtcdMembersDegraded", "EtcdMembersControllerDegraded"
# "3 members are available" while all are healthy, however few are left. Otherwise "2 of 3 members are available".
_COUNTS = re.compile(r"\b(?:(\d{1,3}) of )?(\d{1,3}) members are available")
_DOWN = re.compile(r"(?:^|[ ,])([^\s,]{1,253}) (?:is unhealthy|has not started)")


class MemberReport(NamedTuple):
    # None where no count is stated.
    total: int | None = None
    # How many members are down, and the names that are given.
    missing: int = 0
    named: frozenset[str] = frozenset()
    # Why the report cannot be relied on, or "".
    doubt: str = ""


@remembered
def member_report(snapshot: Snapshot) -> MemberReport:
    statements = _member_conditions(snapshot)
    totals, missing, named = [], 0, set()
    for name in (_AVAILABLE, _DEGRADED):
        alarmed, message = statements.get(name, (False, ""))
        named.update(_DOWN.findall(message))
        missing = max(missing, int(alarmed))
        if counts := _COUNTS.search(message):
            totals.append(int(counts[2]))
            missing = max(missing, int(counts[2]) - int(counts[1] or counts[2]))
    if statements.get(_STALE, (False, ""))[0]:
        doubt = f"its operator cannot list them ({_STALE}), so what it last said is stale"
    else:
        doubt = "" if totals else _why_uncounted(snapshot)
    return MemberReport(min(totals, default=None), missing, frozenset(named), doubt)


def _member_conditions(snapshot: Snapshot) -> dict[str, tuple[bool, str]]:
    """By condition type, whether it is alarming and its message. The ClusterOperator repeats them, a line for each."""
    if etcd := snapshot.get(kinds.ETCD, "cluster"):
        return {
            item.type: (item.status != ("True" if item.type == _AVAILABLE else "False"), item.message)
            for item in etcd.conditions
        }
    operator = snapshot.get(kinds.CLUSTER_OPERATOR, "etcd")
    # Dumps often hold only that. On a live cluster it lags the Etcd object, and so is no substitute.
    conditions = operator.conditions if operator and not snapshot.live else ()
    lines = (line.partition(": ") for item in conditions for line in item.message.splitlines())
    return {name: (name == _STALE, message) for name, _, message in lines}


def _why_uncounted(snapshot: Snapshot) -> str:
    """Why etcd's members were not counted. "" without an etcd operator, and for a dump, whose plan is made again."""
    if not snapshot.live or not snapshot.has(Behaviour.ETCD_OPERATOR):
        return ""
    if snapshot.get(kinds.ETCD, "cluster"):
        return f"Etcd/cluster states no count in its condition {_AVAILABLE}"
    if kinds.ETCD not in snapshot.complete and snapshot.error:
        return f"Etcd/cluster was not read: {snapshot.why_incomplete(kinds.ETCD)}"
    return "Etcd/cluster does not exist" if snapshot.get(kinds.CLUSTER_OPERATOR, "etcd") else ""

"""Knows a change on which nodes have failed by its contents, since any other change gives the config a new name."""

from __future__ import annotations

from .._diagnosis.findings import Finding
from .._kube import kinds
from .._mco.daemon.node_states import is_fatal
from .._mco.machine_configs import MachineConfig
from .._mco.render.config_diff import RESPELLED, diff_configs
from .._mco.snapshot import Snapshot, remembered


@remembered
def _failed_updates(snapshot: Snapshot, finding: Finding) -> set[tuple[str, str]]:
    """From which config to which the finding's nodes went, where only their failure speaks against the new one."""
    nodes = filter(None, map(snapshot.nodes.get, finding.names(kinds.NODE.name)))
    moves = {(node.current, node.desired) for node in nodes if node.desired in finding.bad_configs}
    return {(old, new) for old, new in moves if old != new and not is_fatal(snapshot, new)}


def repeats_failed_update(snapshot: Snapshot, finding: Finding, config: str) -> bool:
    """Whether the config has the change on which these nodes failed, and no node has come through that change."""
    return any(
        _has_change(snapshot, old, new, config)
        and not any(_has_change(snapshot, old, new, name) for name in _running(snapshot))
        for old, new in _failed_updates(snapshot, finding)
    )


def _has_change(snapshot: Snapshot, old: str, new: str, config: str) -> bool:
    """Whether the config is like the new one in every part in which that differs from the old one."""
    before, after, other = map(snapshot.body_of, (old, new, config))
    if not (before and after and other):
        return False
    changed = _changed_parts(snapshot, before, after)
    return bool(changed) and changed.isdisjoint(_changed_parts(snapshot, after, other))


@remembered
def _changed_parts(snapshot: Snapshot, old: MachineConfig, new: MachineConfig) -> set[tuple[str, str]]:
    return {(change.kind, change.name) for change in diff_configs(old, new).changes if change.how != RESPELLED}


@remembered
def _running(snapshot: Snapshot) -> set[str]:
    return {node.current for node in snapshot.nodes.values() if node.done and node.ready}

"""Cures for a daemon that fails on its own machine: a wedged rpm-ostreed, and a damaged record."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..._mco.daemon.host_state import CURRENT_CONFIG
from ..._mco.daemon.messages import MessageKind
from ..._mco.daemon.node_states import complaint, in_trouble_since
from ..._mco.daemon.os_failures import OsFailure, os_failure
from ..._mco.daemon.progress import older_than
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, PlanInput
from .guards import down_holds, pause_holds
from .steps import NodeStep

# A transaction that is merely slow gets this long.
_WEDGED_SECONDS = 600


@dataclass(frozen=True)
class Cure(NodeStep):
    """The daemon goes on to the config that it was told to apply."""

    @property
    def retargets(self) -> bool:
        return False

    def updates(self, snapshot: Snapshot, node: Node, pool: Pool) -> bool:
        return node.current != node.desired

    def holds(self, given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
        yield from pause_holds(pool)
        yield from down_holds(node)


@dataclass(frozen=True)
class RestartOstree(Cure):
    op = "restart_rpm_ostreed"

    def summary(self) -> str:
        return f"Restart the wedged rpm-ostreed on {self.ref.name}"

    def describe(self) -> str:
        return f"on {self.ref}: restart rpm-ostreed, which ends its transaction and changes no deployment"


@dataclass(frozen=True)
class RewriteRecord(Cure):
    op = "rewrite_current_config"

    def summary(self) -> str:
        return f"Write the damaged record of its config on {self.ref.name} anew"

    def describe(self) -> str:
        return f"on {self.ref}: back up {CURRENT_CONFIG}, and write the config that the disk is verified to match"


def is_wedged(snapshot: Snapshot, node: Node) -> bool:
    failing = node.degraded and complaint(snapshot, node).kind == MessageKind.OS_UPDATE
    return failing and os_failure(snapshot, node) is OsFailure.WEDGED


def has_damaged_record(snapshot: Snapshot, node: Node) -> bool:
    return node.degraded and complaint(snapshot, node).kind == MessageKind.DISK_RECORD


def cure_of(given: PlanInput, node: Node) -> Cure | None:
    snapshot, patience = given.snapshot, min(given.options.stuck_after, _WEDGED_SECONDS)
    if is_wedged(snapshot, node) and older_than(snapshot, in_trouble_since(snapshot, node), patience):
        return RestartOstree(node.ref)
    return RewriteRecord(node.ref) if has_damaged_record(snapshot, node) else None

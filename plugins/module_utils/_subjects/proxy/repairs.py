"""Plans the repair of the daemons' proxy variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base.text import listing
from ..._kube.objects import Json, KubeObject, dig_list
from ..._mco.daemon.mid_update import GRACE_MINUTES, MidUpdate, mid_update, reason_after_kill
from ..._mco.daemon.progress import making_progress
from ..._mco.generators.proxy import (
    CONTAINERS,
    VARIABLES,
    cluster_proxy,
    container_proxy,
    controller_proxy,
    differing,
    masked,
)
from ..._mco.nodes import Node
from ..._mco.releases import Behaviour
from ..._mco.render.forecast import nodes_to_update
from ..._mco.snapshot import DAEMON, Snapshot
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..._planning.steps import Check, Patch, Step
from ..nodes.guards import is_bad
from ..nodes.steps import reporting
from .rules import DAEMON_PROXY_STALE

ROLE = "clean_daemon_env"
RULES = (DAEMON_PROXY_STALE,)


@dataclass(frozen=True)
class SetDaemonProxy(Patch):
    """Sets the daemons' proxy variables.

    Its values are the pod template's containers, of which only the proxy variables differ.
    """

    op = "set_daemon_proxy"
    frees_nodes = True

    def describe(self) -> str:
        return f"set the proxy variables of {self.ref}, which restarts every daemon"

    def diff(self) -> tuple[Any, Any] | None:
        return masked(container_proxy(self.before)), masked(container_proxy(self.after))

    def apply(self, snapshot: Snapshot) -> Snapshot:
        """With what the daemons that it kills will report, so that the plan goes on to their repairs."""
        daemon_set = snapshot.daemon_set
        restarts = daemon_set is not None and dig_list(daemon_set.raw, *CONTAINERS) != self.after
        harmed = [reporting(node, reason) for node, reason in _harmed_by_restart(snapshot)] if restarts else []
        return super().apply(snapshot).changed(harmed)


@dataclass(frozen=True)
class DaemonsRolledOut(Check):
    op = "daemons_rolled_out"
    slow = True

    def describe(self) -> str:
        return "the daemons to restart"

    def unmet(self, snapshot: Snapshot) -> list[str]:
        daemon_set = snapshot.daemon_set
        if not daemon_set:
            return ["the DaemonSet is gone"]
        status = daemon_set.status
        # A pod on a node that is down cannot be replaced, and starts afresh when the node is back.
        wanted = status.get("desiredNumberScheduled", 0) - sum(not node.ready for node in snapshot.nodes.values())
        if wanted > 0 and not daemon_set.observed:
            return ["the DaemonSet controller has not seen the change yet"]
        restarted = min(status.get("updatedNumberScheduled", 0), status.get("numberReady", 0))
        if restarted >= wanted:
            return []
        deleted = {pod.spec.get("nodeName") for pod in snapshot.mco_pods(DAEMON) if pod.deleting}
        busy = [node.name for node in snapshot.nodes.values() if node.name in deleted and mid_update(node)]
        why = f"the one on {listing(busy)} is in mid-update, and is killed after {GRACE_MINUTES} minutes"
        return [f"{restarted} of {wanted} are restarted and ready", *([why] if busy else [])]


def plan_daemon_env(given: PlanInput) -> Iterator[Repair]:
    snapshot = given.snapshot
    findings = given.diagnosis.of(*RULES)
    if not findings or not snapshot.daemon_set:
        return
    yield Repair(
        ROLE,
        snapshot.daemon_set.name,
        Stage.DAEMON,
        "Make the daemons' proxy variables match the cluster's proxy",
        findings=tuple(finding.id for finding in findings),
        steps=(
            SetDaemonProxy.of(
                snapshot.daemon_set, CONTAINERS, _containers(snapshot.daemon_set, cluster_proxy(snapshot))
            ),
        ),
        checks=(DaemonsRolledOut(),),
        pools=tuple(snapshot.pools),
        reboots=_released(snapshot),
        holds=tuple(daemon_restart_holds(given)) + tuple(_operator_holds(snapshot)),
        notes=(
            *_restart_costs(snapshot),
            "a restarted daemon acts on any drift or leftover force file on its node; node_drift_info finds both",
        ),
    )


def guard_undo(given: PlanInput, steps: Sequence[Step]) -> Iterator[Hold]:
    """The holds for putting the variables back. Putting the variables back restarts the daemons too."""
    if any(isinstance(step, SetDaemonProxy) for step in steps):
        yield from daemon_restart_holds(given)


def daemon_restart_holds(given: PlanInput) -> Iterator[Hold]:
    """The holds for restarting every daemon. A daemon killed in mid-update rolls nothing back.

    An update that moves is waited for. One that fails or has stalled may never end, so the plan tells its cost instead.
    """
    snapshot = given.snapshot
    moving = [node for node in snapshot.nodes.values() if making_progress(snapshot, node, given.options.stuck_after)]
    moving = [node for node in moving if mid_update(node) is not MidUpdate.RETRYING_OS]
    busy = [node.name for node in moving if node.ready or not is_bad(given, node.desired)]
    if busy:
        yield Hold(
            f"it restarts every daemon, and an update is under way on {listing(busy)}: run again when that is done"
        )


def _restart_costs(snapshot: Snapshot) -> Iterator[str]:
    busy = [node.name for node in snapshot.nodes.values() if mid_update(node)]
    if busy:
        yield (
            f"the daemon on {listing(busy)} is in mid-update, so it can ignore the restart until it is killed "
            f"{GRACE_MINUTES} minutes later: allow up to {GRACE_MINUTES * len(busy)} minutes in mco_timeout"
        )
    if harmed := [node.name for node, reason in _harmed_by_restart(snapshot)]:
        fault = "the wrong OS" if snapshot.has(Behaviour.RECORD_WRITTEN_BEFORE_OS) else "drift"
        yield (
            f"a killed daemon rolls nothing back, so {listing(harmed)} will then report {fault}: recover_nodes mends "
            "that with host access, and with no reboot beyond that of the update"
        )


def _harmed_by_restart(snapshot: Snapshot) -> list[tuple[Node, str]]:
    """The nodes whose daemon will be killed with the new files on the disk, and what the next one reports."""
    pulling = (node for node in snapshot.nodes.values() if mid_update(node) == MidUpdate.RETRYING_OS)
    return [(node, reason) for node in pulling if (reason := reason_after_kill(snapshot, node))]


def _operator_holds(snapshot: Snapshot) -> Iterator[Hold]:
    if not snapshot.controller_config:
        yield Hold("there is no ControllerConfig to confirm the proxy: check the machine-config-operator's log")
    elif differing(snapshot, controller_proxy(snapshot), cluster_proxy(snapshot)):
        yield Hold(
            "the ControllerConfig does not agree with the Proxy's status yet, so the operator would revert the edit. "
            "It can lag ten minutes or more behind a degraded pool. If it stays so, remove the proxy from "
            "Proxy/cluster, wait until the ControllerConfig has none, and set the new one; "
            "each change reboots every node"
        )


def _containers(daemon_set: KubeObject, wanted: dict[str, str]) -> list[Json]:
    def corrected(container: Json) -> Json:
        env = [item for item in dig_list(container, "env") if item["name"] in wanted or item["name"] not in VARIABLES]
        by_name = {name: {"name": name, "value": value} for name, value in wanted.items()}
        kept = [by_name.pop(item["name"], item) for item in env]
        others = {key: value for key, value in container.items() if key != "env"}
        return {**others, "env": [*kept, *by_name.values()]} if kept or by_name else others

    return [corrected(item) if item.get("name") == DAEMON else item for item in dig_list(daemon_set.raw, *CONTAINERS)]


def _released(snapshot: Snapshot) -> tuple[str, ...]:
    """The updates that wait for a pull to succeed, and the rest of their pools behind them."""
    released = []
    for pool in snapshot.pools.values():
        failing = [node for node in snapshot.nodes_of(pool) if node.failing and node.disk_config == node.current]
        released += [*failing, *(nodes_to_update(snapshot, pool) if failing and not pool.paused else ())]
    return tuple(sorted({node.name for node in released}))

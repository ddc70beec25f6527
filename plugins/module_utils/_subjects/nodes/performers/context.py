"""What every node step does first and last: a fresh read, the guards, and the wait for the daemon."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Callable

from ...._base.errors import Conflict, Refusal, WaitTimeout
from ...._diagnosis.node_findings import daemon_log
from ...._engine.journal import StepEntry
from ...._engine.run import Held, Run
from ...._engine.writes import compare_and_swap, replace_values
from ...._hosts.host import Host, daemon_pod
from ...._hosts.probe import fetch_configs, inspect
from ...._hosts.shell import HostError
from ...._kube import kinds
from ...._kube.kinds import MCO_PREFIX
from ...._kube.objects import Json, KubeObject, Ref
from ...._mco.daemon.drain import drain_blockers
from ...._mco.daemon.drift import Inspection
from ...._mco.daemon.host_state import BOOTSTRAP_FILE
from ...._mco.daemon.leftovers import former_configs
from ...._mco.daemon.messages import quote
from ...._mco.machine_configs import MachineConfig
from ...._mco.nodes import Node
from ...._mco.pools import Pool
from ...._mco.snapshot import Snapshot
from ...._planning.repair import Hold, PlanInput
from ...._planning.steps import with_value
from ..guards import blocked_drain, update_holds
from ..steps import NodeStep


def held(reason: str, variable: str = "") -> Held:
    return Held(Hold(reason, variable))


def plan_input_now(run: Run, snapshot: Snapshot) -> PlanInput:
    return PlanInput(snapshot, run.judge(snapshot), run.judge)


@contextlib.contextmanager
def before_any_write() -> Iterator[None]:
    """Turns a failure to read the host into a hold, so that it stops its own repair and no other."""
    try:
        yield
    except HostError as error:
        raise held(str(error), "mco_host_access") from None


def restart_daemon(run: Run, pod: KubeObject) -> None:
    def attempt(current: Json | None) -> bool:
        if current is None or current["metadata"]["uid"] != pod.uid:
            return False
        run.api.request("DELETE", pod.ref.path, {"preconditions": {"uid": pod.uid}})
        return True

    compare_and_swap(run, pod.ref, attempt)
    run.wrote(pod.ref, f"restart the daemon on {pod.spec.get('nodeName')}", pod.uid)


def phase_of(node: Node) -> str:
    if not node.ready:
        return f"{node.name} is NotReady"
    if node.desired_drain != node.applied_drain:
        return f"{node.name} awaits {node.desired_drain.partition('-')[0]} by the controller"
    said = f": {quote(node.reason, 160)}" if node.degraded else ""
    return f"{node.name} is {'cordoned and ' if node.cordoned else ''}{node.state or 'in no state'}{said}"


class NodeContext:
    """One step's view of one node, as the cluster was when the step began."""

    def __init__(self, run: Run, ref: Ref, entry: StepEntry) -> None:
        self.run, self.ref = run, ref
        self._before = dict(entry.notes.get("annotations", {}))
        self.snapshot = run.watcher.read()
        self.node = self.node_in(self.snapshot)

    def node_in(self, snapshot: Snapshot) -> Node:
        if self.ref.name not in snapshot.nodes:
            raise held(f"{self.ref} has been deleted")
        return snapshot.nodes[self.ref.name]

    @cached_property
    def given(self) -> PlanInput:
        """The planner's input, as of now.

        A resumed step is judged without its own write, which makes the node look as if it were being updated.
        """
        return plan_input_now(self.run, self.snapshot.changed([annotated(self.node, self._before)]))

    @property
    def pool(self) -> Pool:
        pool = self.snapshot.pool_of(self.node)
        if pool is None:
            raise held(f"no single pool manages {self.node.name}")
        return pool

    @property
    def target(self) -> MachineConfig:
        target = self.snapshot.body_of(self.pool.target)
        if target is None:
            raise held(f"the target of pool {self.pool.name} does not exist")
        return target

    @cached_property
    def host(self) -> Host:
        return self.host_in(self.snapshot)

    def host_in(self, snapshot: Snapshot) -> Host:
        return Host(self.run.api, snapshot, self.node_in(snapshot), self.run.options)

    def require_daemon(self) -> KubeObject:
        pod = daemon_pod(self.snapshot, self.node)
        if pod is None:
            raise held(f"the daemon does not run on {self.node.name}, so nothing would follow: mend its pod first")
        return pod

    def admit(self, step: NodeStep) -> None:
        """Checks the plan's guards and its consent once more."""
        repair = step.repair(self.given)
        if repair.holds:
            raise Held(*repair.holds)
        self.run.spend(repair.cost, self.snapshot)
        if step.updates(self.snapshot, self.node, self.pool):
            self.admit_drain(self.pool.target if step.retargets else self.node.desired)

    def admit_drain(self, destination: str) -> None:
        """Reads the node's pods and checks the guards of a drain. A snapshot has pods only of nodes being drained."""
        if not self.node.ready:
            return
        pods = self.run.api.items(kinds.POD, fieldSelector=f"spec.nodeName={self.node.name}")
        seen = self.given.snapshot.changed(pods)
        node = self.node_in(seen)
        holds = list(update_holds(self.given._replace(snapshot=seen), node, self.pool, destination))
        blockers = [blocker for blocker in drain_blockers(seen, [node]) if blocker.budgets or blocker.certain]
        if blockers:
            holds.append(Hold(blocked_drain(node, blockers)))
        if holds:
            raise Held(*holds)

    @cached_property
    def formers(self) -> list[MachineConfig]:
        """The configs that may have left files on the node."""
        return list(fetch_configs(self.run.api, self.snapshot, former_configs(self.snapshot, self.node)).values())

    def inspect(
        self,
        against: MachineConfig | None = None,
        also: Sequence[MachineConfig] = (),
        formers: Sequence[MachineConfig] = (),
    ) -> Inspection:
        """Read the host before the first write, and hold the step on one that no step may touch."""
        with before_any_write():
            found = inspect(self.host, self.snapshot, self.node, against, also, formers)
        if found.state.has(BOOTSTRAP_FILE):
            raise held(f"the daemon of {self.node.name} is still in bootstrap mode: correct what it was installed with")
        if found.state.about_to_reboot:
            raise held(
                f"the daemon of {self.node.name} has recorded a reboot that has not happened, and will drain and "
                "reboot as soon as it can: find out what stopped that, or reboot the node by hand"
            )
        return found

    def annotate(self, entry: StepEntry, values: dict[str, str]) -> None:
        """Writes annotations to the node.

        Heartbeats do not count as a conflict. A change to what the guards were based on does.
        """

        def attempt(current: Json | None) -> bool:
            node = Node(current or {})
            if node.uid == self.node.uid and all(node.mco_annotation(key) == value for key, value in values.items()):
                return False
            if _guarded_state(node) != _guarded_state(self.node):
                raise Conflict(f"{self.ref} has moved on since it was read")
            self.run.begin(entry, annotations={key: node.mco_annotation(key) for key in values})
            replace_values(self.run, self.ref, node.raw, annotated(node, values), *map(_path_of, values))
            return True

        if compare_and_swap(self.run, self.ref, attempt):
            written = ", ".join(f"{key}={value}" for key, value in values.items())
            self.run.wrote(self.ref, f"set {written} on {self.ref}", self.node.uid)

    def wait(self, goal: str, reached: Callable[[Snapshot, Node], bool], timeout: float) -> Snapshot:
        def unmet(snapshot: Snapshot) -> list[str]:
            node = self.node_in(snapshot)
            return [] if reached(snapshot, node) else [phase_of(node)]

        try:
            return self.run.watcher.wait(goal, unmet, timeout)
        except WaitTimeout as error:
            raise WaitTimeout(f"{error}. {self.recovery_hint()}") from None

    def stopped(self, what: str) -> Refusal:
        return Refusal(f"{what}. {self.recovery_hint()}")

    def recovery_hint(self) -> str:
        return (
            f"Do not uncordon {self.node.name} or mark it Done. Read {daemon_log(self.snapshot, self.node)}, or on its "
            "console `journalctl -b -u crio -u kubelet`; then run health_check"
        )


class Stopwatch:
    def __init__(self) -> None:
        self._started = time.monotonic()

    def past(self, seconds: float) -> bool:
        return time.monotonic() - self._started >= seconds


def _path_of(annotation: str) -> list[str]:
    return ["metadata", "annotations", MCO_PREFIX + annotation]


def annotated(node: Node, values: dict[str, str]) -> Json:
    raw = node.raw
    for key, value in values.items():
        raw = with_value(raw, _path_of(key), value)
    return raw


def _guarded_state(node: Node) -> tuple[object, ...]:
    return node.uid, node.current, node.desired, node.state, node.desired_drain

"""Creates a deleted rendered config again, from the daemon's record on a node that has it."""

from __future__ import annotations

from ...._base.text import listing
from ...._engine.journal import StepEntry
from ...._engine.run import Held, Performers, Run
from ...._hosts.host import Host, daemon_pod
from ...._hosts.probe import read_host
from ...._hosts.shell import HostError
from ...._kube.objects import Json
from ...._mco.daemon.host_state import BOOTSTRAP_FILE, FORCE_FILE, HostState
from ...._mco.daemon.messages import MessageKind, classify
from ...._mco.machine_configs import MachineConfig
from ...._mco.nodes import Node
from ...._mco.snapshot import Snapshot
from ...._planning.steps import Create
from ...custom_configs.steps import settable_owners
from ..lost_configs import RecreateConfig, in_need_of
from .context import before_any_write, held, phase_of, plan_input_now, restart_daemon

_MOST_HOSTS_ASKED = 10


def _recreate(step: RecreateConfig, entry: StepEntry, run: Run) -> None:
    snapshot, name = run.watcher.read(), step.ref.name
    if name not in snapshot.machine_configs:
        repair = step.repair(plan_input_now(run, snapshot))
        if repair.holds:
            raise Held(*repair.holds)
        run.spend(repair.cost, snapshot)
        needy = in_need_of(snapshot, name)
        manifest = _manifest(snapshot, _find_copy(run, snapshot, needy, name))
        if step.restart_daemons:
            _restart_daemons(run, entry, snapshot, needy)
        run.perform(Create.of(manifest), entry)

    def complaining(now: Snapshot) -> list[str]:
        nodes = [node for node in now.nodes.values() if node.degraded and node.ready]
        return [phase_of(node) for node in nodes if classify(node.reason)[:2] == (MessageKind.MISSING_CONFIG, name)]

    run.watcher.wait(f"the daemons to find {name}", complaining, run.options.timeout)


def _state_of(run: Run, snapshot: Snapshot, node: Node) -> HostState:
    return read_host(Host(run.api, snapshot, node, run.options), snapshot)


def _find_copy(run: Run, snapshot: Snapshot, nodes: list[Node], name: str) -> MachineConfig:
    """Reads the config from the disk of one of the nodes.

    The likeliest first: a node that has gone on to another config has overwritten its copy.
    """
    answers = []
    for node in sorted(nodes, key=lambda node: (node.disk_config != name, not node.ready))[:_MOST_HOSTS_ASKED]:
        try:
            state = _state_of(run, snapshot, node)
        except HostError as error:
            answers.append(str(error))
            continue
        if state.has(BOOTSTRAP_FILE):
            raise held(f"the daemon of {node.name} is still in bootstrap mode: correct what it was installed with")
        if state.record and state.record.name == name:
            return state.record
        answers.append(f"{node.name} has {state.record.name if state.record else 'no record'}")
    raise held(
        f"no copy of {name} was found ({listing(answers, 3)}). Put its source MachineConfigs back as they were; or, "
        "for a node with a record of another config, use reannotate_node with rewrite: current"
    )


def _manifest(snapshot: Snapshot, copy: MachineConfig) -> Json:
    owners = settable_owners(snapshot, copy)
    metadata = {"name": copy.name, "annotations": copy.annotations, "labels": copy.labels, "ownerReferences": owners}
    return {"apiVersion": copy.raw["apiVersion"], "kind": copy.raw["kind"], "metadata": metadata, "spec": copy.spec}


def _restart_daemons(run: Run, entry: StepEntry, snapshot: Snapshot, needy: list[Node]) -> None:
    nodes = [node for node in needy if node.degraded and node.current == node.desired]
    pods = {node.name: pod for node in nodes if (pod := daemon_pod(snapshot, node))}
    with before_any_write():
        forced = [name for name in pods if _state_of(run, snapshot, snapshot.nodes[name]).has(FORCE_FILE)]
    if forced:
        raise held(f"{listing(forced)} would reboot for a leftover force file: remove {FORCE_FILE} there first")
    for pod in pods.values():
        run.begin(entry)
        restart_daemon(run, pod)

    def running(now: Snapshot) -> list[str]:
        return [f"the old one runs on {name}" for name, pod in pods.items() if pod.ref in now.objects]

    run.watcher.wait("the daemons to restart", running, run.options.settle_timeout)


PERFORMERS: Performers = {RecreateConfig: _recreate}

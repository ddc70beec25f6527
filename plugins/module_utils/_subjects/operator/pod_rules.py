"""The daemon's and the controller's pods."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from datetime import datetime

from ..._base.options import Options
from ..._base.text import count
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import daemon_pods, names, node_finding
from ..._diagnosis.rule import Cause, Rule, Skipped
from ..._kube import kinds
from ..._kube.kinds import MCO_NAMESPACE
from ..._kube.objects import Json, KubeObject, dig, dig_list, dig_text
from ..._mco.daemon.messages import MessageKind, classify, quote
from ..._mco.daemon.progress import changed_at, making_progress, newest, older_than, oldest
from ..._mco.nodes import Node
from ..._mco.snapshot import CONTROLLER, DAEMON, Snapshot
from .status_rules import operator_fault

DAEMON_NOT_READY = "daemon_not_ready"

# Pulling the image after an upgrade can take minutes.
_START_SECONDS = 600
# Enough for the few crashes of a pod that starts before the API can be reached.
_CRASH_SECONDS = 120
_FAILURES = ("CrashLoopBackOff", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError")
_NO_RESTARTS = "delete the pods in the hope of a change: read why they fail first"


def daemon_not_ready(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    deployment = snapshot.get(kinds.DEPLOYMENT, CONTROLLER, MCO_NAMESPACE)
    if not (snapshot.daemon_set or deployment or snapshot.mco_pods(DAEMON) or snapshot.mco_pods(CONTROLLER)):
        source = "the cluster" if snapshot.live else "the dump"
        raise Skipped(f"{source} has neither the pods nor the workloads of the daemon and the controller")
    yield from _controller_down(snapshot, deployment, options)
    yield from _daemons_down(snapshot, options)


def nodes_without_daemon(snapshot: Snapshot, options: Options) -> dict[str, KubeObject | None]:
    """The Ready nodes whose daemon does not run, each with its pod if it has one."""
    pods = daemon_pods(snapshot)
    found: dict[str, KubeObject | None] = {}
    for node in snapshot.nodes.values():
        pod = pods.get(node.name)
        if node.ready and (_is_down(snapshot, pod, options) if pod else _never_scheduled(snapshot, node, options)):
            found[node.name] = pod
    return found


def _never_scheduled(snapshot: Snapshot, node: Node, options: Options) -> bool:
    """Whether the node's daemon pod is overdue.

    A pod that is being replaced is absent too, so the DaemonSet has to own up to the gap.
    """
    daemon_set = snapshot.daemon_set
    if not daemon_set or node.windows or making_progress(snapshot, node, options.stuck_after):
        return False
    wanted = daemon_set.status.get("desiredNumberScheduled") or 0
    rolling = (daemon_set.status.get("updatedNumberScheduled") or 0) < (daemon_set.status.get("numberReady") or 0)
    none_ready = wanted > 1 and not daemon_set.status.get("numberReady")
    short = kinds.POD in snapshot.complete and (daemon_set.status.get("currentNumberScheduled") or 0) < wanted
    waited = older_than(snapshot, newest([node.created, daemon_set.created]), _patience(options))
    # In a rolling update of the DaemonSet only a node with work to do shows that its pod is overdue.
    return waited and (none_ready or (short and not rolling and not node.done))


def _patience(options: Options) -> int:
    return min(options.stuck_after, _START_SECONDS)


def _is_down(snapshot: Snapshot, pod: KubeObject, options: Options) -> bool:
    running = pod.is_true("Ready") if pod.condition("Ready") else pod.status.get("phase") == "Running"
    failing = _failing_container(pod)
    if (running and not failing) or pod.deleting:
        return False
    node = snapshot.nodes.get(dig_text(pod.spec, "nodeName"))
    booted = changed_at(node, "Ready") if node else None
    if failing and (failing.get("restartCount") or 0) >= 3:
        # A crash loop resets the pod's own clock each time round.
        return booted is None or older_than(snapshot, booted, min(options.stuck_after, _CRASH_SECONDS))
    patience = min(options.stuck_after, _CRASH_SECONDS) if failing else _patience(options)
    return older_than(snapshot, newest([_down_since(pod), booted]), patience)


def _down_since(pod: KubeObject) -> datetime | None:
    return changed_at(pod, "Ready") or pod.created


def _failing_container(pod: KubeObject) -> Json:
    statuses = [*dig_list(pod.status, "initContainerStatuses"), *dig_list(pod.status, "containerStatuses")]
    return next((status for status in statuses if dig(status, "state", "waiting", "reason") in _FAILURES), {})


def _last_words(pod: KubeObject) -> str:
    """The last line of a failing container's log, which its status keeps; or why it cannot start."""
    container = _failing_container(pod)
    said = dig_text(container, "lastState", "terminated", "message") or dig_text(
        container, "state", "waiting", "message"
    )
    return said.strip().rpartition("\n")[2]


def _describe(pod: KubeObject) -> str:
    container = _failing_container(pod)
    if container:
        state = f"{pod.name}: container {container.get('name')} is in {dig(container, 'state', 'waiting', 'reason')}"
        return f"{state}: {quote(said)}" if (said := _last_words(pod)) else state
    scheduling = pod.condition("PodScheduled")
    if scheduling and scheduling.status == "False":
        return f"{pod.name} cannot be scheduled: {quote(scheduling.message)}"
    return f"{pod.name} is {pod.status.get('phase') or 'Pending'} and not ready"


def _advice(app: str, pods: list[KubeObject]) -> str:
    if not pods:
        return f"See why no pod runs: `oc get events -n {MCO_NAMESPACE}` and `oc get pods -n {MCO_NAMESPACE} -o wide`."
    pod = f"-n {MCO_NAMESPACE} {shlex.quote(pods[0].name)}"
    look = f"Read `oc describe pod {pod}` and `oc logs --previous -c {app} {pod}`."
    if classify(_last_words(pods[0])).kind == MessageKind.OS_UPDATE:
        return (
            f"It fails on the node's rpm-ostree: there, see `rpm-ostree status` and `journalctl -u rpm-ostreed`. {look}"
        )
    return look


def _daemons_down(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    down = nodes_without_daemon(snapshot, options)
    if not down:
        yield from _unseen_daemons_down(snapshot)
        return
    nodes, pods = [snapshot.nodes[name] for name in down], [pod for pod in down.values() if pod]
    # Where the other daemons run, the DaemonSet is sound.
    some_run = pods and len(pods) < len(snapshot.mco_pods(DAEMON))
    culprits = [*pods, snapshot.daemon_set] if some_run else [snapshot.daemon_set, *pods]
    yield node_finding(
        snapshot,
        DAEMON_NOT_READY,
        DAEMON,
        nodes,
        culprits=[item.ref for item in culprits if item],
        summary=f"the {DAEMON} does not run on {names(nodes)}",
        evidence=[_describe(pod) for pod in pods[:3]] or ["the DaemonSet has no ready pod there"],
        do_not=_NO_RESTARTS,
        advice=_advice(DAEMON, pods),
        since=oldest(map(_down_since, pods)),
    )


def _unseen_daemons_down(snapshot: Snapshot) -> Iterator[Finding]:
    """Finds daemons that are down where their pods were not collected.

    Without the pods: the operator has given up waiting for more of them than the nodes' state accounts for.
    """
    daemon_set, fault = snapshot.daemon_set, operator_fault(snapshot)
    if (
        not daemon_set
        or snapshot.mco_pods(DAEMON)
        or not fault
        or classify(fault.message).kind != MessageKind.DAEMON_ROLLOUT
    ):
        return
    unavailable = daemon_set.status.get("numberUnavailable") or 0
    if unavailable > sum(not node.ready or node.updating for node in snapshot.nodes.values()):
        yield Finding(
            DAEMON_NOT_READY,
            DAEMON,
            Severity.CRITICAL,
            (daemon_set.ref,),
            f"the {DAEMON} does not run on {count(unavailable, 'node')}",
            _advice(DAEMON, []),
            evidence=(quote(fault.message),),
            impact="those nodes take no update, and an upgrade cannot finish",
            do_not=_NO_RESTARTS,
            since=fault.since,
        )


def _controller_down(snapshot: Snapshot, deployment: KubeObject | None, options: Options) -> Iterator[Finding]:
    pods = [pod for pod in snapshot.mco_pods(CONTROLLER) if not pod.deleting]
    available = deployment.condition("Available") if deployment else None
    lost_at = available.since if available and available.status == "False" else None
    if deployment and deployment.spec.get("replicas") == 0:
        evidence = ["its Deployment is scaled to 0"]
    elif pods and all(_is_down(snapshot, pod, options) for pod in pods):
        evidence = [_describe(pod) for pod in pods[:3]]
    elif older_than(snapshot, lost_at, _patience(options)):
        evidence = ["its Deployment has no available replica"]
    else:
        return
    yield Finding(
        DAEMON_NOT_READY,
        CONTROLLER,
        Severity.CRITICAL,
        tuple(item.ref for item in (deployment, *pods) if item),
        f"the {CONTROLLER} does not run",
        _advice(CONTROLLER, pods),
        evidence=tuple(evidence),
        impact="nothing is rendered, rolled out or drained, and the status of the pools is out of date",
        do_not=_NO_RESTARTS,
        pools=tuple(snapshot.pools),
        since=lost_at or oldest(map(_down_since, pods)),
    )


def controller_down(*keys: str) -> Cause:
    """The controller as the cause of a rule's findings: of all, or of those with these keys."""
    return Cause(
        DAEMON_NOT_READY, lambda snapshot, symptom, cause: cause.key == CONTROLLER and (not keys or symptom.key in keys)
    )


def _workloads_not_collected(snapshot: Snapshot, options: Options) -> Iterator[str]:
    for app, kind in ((DAEMON, kinds.DAEMON_SET), (CONTROLLER, kinds.DEPLOYMENT)):
        if not (snapshot.live or snapshot.get(kind, app, kinds.MCO_NAMESPACE) or snapshot.mco_pods(app)):
            yield f"the dump has neither the pods nor the {kind.name} of {app}"


RULES = (Rule(DAEMON_NOT_READY, daemon_not_ready, gaps=[_workloads_not_collected], traits=[Trait.HOLDS_UP_POOL]),)

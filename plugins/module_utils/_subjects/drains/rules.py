"""Drains that do not finish, and cordons that outlive them."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import (
    CONTROLLER_LOG,
    daemon_log,
    grouped,
    names,
    names_that,
    node_finding,
    pool_names_of,
    undated_updates,
)
from ..._diagnosis.rule import Cause, Rule, all_of, context_of
from ..._kube import kinds
from ..._mco.claims import cordon_claim
from ..._mco.daemon.drain import (
    Blocker,
    Obstacle,
    cannot_be_drained,
    drain_blockers,
    drain_requested,
    uncordon_requested,
)
from ..._mco.daemon.messages import MessageKind, failed_evictions
from ..._mco.daemon.node_states import complaint, in_trouble_since, left_cordoned
from ..._mco.daemon.progress import changed_at, cordoned_at, making_progress, oldest
from ..._mco.nodes import Node
from ..._mco.releases import Behaviour
from ..._mco.snapshot import CONTROLLER, Snapshot
from ..operator.pod_rules import DAEMON_NOT_READY, controller_down
from .remedies import how_to_free

NODE_DRAIN_BLOCKED = "node_drain_blocked"
NODE_LEFT_CORDONED = "node_left_cordoned"

UNCORDON_PENDING = "uncordon-pending"
_LOG_LINES_READ = 200

# By who holds the cordon: the evidence, and the way out.
_CORDONS = {
    "outside": (
        "the MCO's last request was an uncordon, and it was carried out: someone else cordoned the node",
        "Ask whoever cordoned it. Once their work is done, name the node in mco_uncordon.",
    ),
    "unrecorded": (
        "no drain annotation says who cordoned the node",
        "Find out whether it is under maintenance. If not, name the node in mco_uncordon.",
    ),
    "drained": (
        "the MCO drained the node and never asked for the uncordon, so Done may have been written by hand",
        "The role uncordon_nodes checks the disk against the rendered config, and then releases the node.",
    ),
    "drain-pending": (
        "a drain request is still open, so the controller cordons the node again after each uncordon",
        "Let the drain finish. Then the role uncordon_nodes checks the disk and releases the node.",
    ),
    UNCORDON_PENDING: (
        "the daemon has asked for the uncordon, and the controller has not carried it out",
        f"Mend the controller: {CONTROLLER_LOG}.",
    ),
}


def stuck_in_drain(snapshot: Snapshot, node: Node, options: Options) -> bool:
    if node.degraded:
        return complaint(snapshot, node).kind == MessageKind.DRAIN
    if cannot_be_drained(snapshot, node):
        return True
    if not node.ready or not node.updating or making_progress(snapshot, node, options.stuck_after):
        return False
    if node.desired_drain:
        return drain_requested(node)
    # Up to 4.10 the daemon drains by itself and records nothing. A node that has been down since is past its drain.
    cordon, readiness = cordoned_at(node), changed_at(node, "Ready")
    return node.cordoned and not (cordon and readiness and readiness > cordon)


def node_drain_blocked(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    stuck = [node for node in snapshot.nodes.values() if stuck_in_drain(snapshot, node, options)]
    # By pool, as the blocking pods come and go, and a dump seldom has them.
    for key, nodes in grouped(("".join(pool_names_of(snapshot, [node])) or "no-pool", node) for node in stuck):
        blockers = drain_blockers(snapshot, nodes)
        yield node_finding(
            snapshot,
            NODE_DRAIN_BLOCKED,
            key,
            nodes,
            culprits=[ref for blocker in blockers for ref in blocker.culprits],
            summary=f"the drain of {names(nodes)} does not finish" + (f": {_gist(blockers)}" if blockers else ""),
            evidence=_drain_evidence(snapshot, nodes, blockers),
            do_not="uncordon the node or edit its drain annotations: it may then reboot with its workloads running",
            advice=_drain_advice(snapshot, nodes[0], blockers),
            leads_to=tuple(dict.fromkeys(node.desired for node in nodes)),
            since=oldest(cordoned_at(node) or in_trouble_since(snapshot, node) for node in nodes),
        )


def _gist(blockers: list[Blocker]) -> str:
    by_budget = [item for item in blockers if item.budgets and item.obstacle is not Obstacle.VIRTUAL_MACHINE]
    if blockers[0] in by_budget:
        return f"{listing(dict.fromkeys(budget.ref for item in by_budget for budget in item.budgets))} forbids it"
    return f"{blockers[0].pod.ref} {blockers[0].why}"


def _drain_evidence(snapshot: Snapshot, nodes: list[Node], blockers: list[Blocker]) -> list[str]:
    if blockers:
        return [f"{blocker.pod.ref} on {blocker.node} {blocker.why}" for blocker in blockers[:5]]
    logged = snapshot.logs.get(CONTROLLER, [])[-_LOG_LINES_READ:]
    pods = dict.fromkeys(pod for text in (nodes[0].reason, *reversed(logged)) for pod in failed_evictions(text))
    if pods:
        return [f"evictions have failed for {listing(pods)}"]
    if not snapshot.live:
        return ["the dump does not show which pod blocks it"]
    were_read = kinds.DISRUPTION_BUDGET in snapshot.complete and all(node.being_drained for node in nodes)
    return ["no pod on it is blocked just now" if were_read else "its pods and their budgets were not read"]


def _drain_advice(snapshot: Snapshot, node: Node, blockers: list[Blocker]) -> str:
    remedy = f"{how_to_free(blockers)} The update then resumes."
    if blockers:
        return remedy
    pods = f"oc get pods -A --field-selector {shlex.quote(f'spec.nodeName={node.name}')}"
    log = CONTROLLER_LOG if snapshot.has(Behaviour.CONTROLLER_DRAINS) else daemon_log(snapshot, node)
    return f"Compare `{pods}` with `oc get pdb -A`; {log} names the pods. {remedy}"


def node_left_cordoned(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    cordoned = [node for node in snapshot.nodes.values() if left_cordoned(snapshot, node, options)]
    by_others = (node for node in cordoned if _cordon_holder(node) in ("outside", "unrecorded"))
    claims = {node.name: claim for node in by_others if (claim := cordon_claim(snapshot, node))}

    def key_of(node: Node) -> str:
        live = claims[node.name].live if node.name in claims else None
        return _cordon_holder(node) + {True: "-live", False: "-leftover", None: ""}[live]

    for key, nodes in grouped((key_of(node), node) for node in cordoned):
        holder = _cordon_holder(nodes[0])
        evidence, advice = _CORDONS[holder]
        held = {node.name: claims[node.name] for node in nodes if node.name in claims}
        first = next(iter(held.values()), None)
        if first and first.live is not None:
            ends = " ".join(dict.fromkeys(claim.end for claim in held.values()))
            advice = ends if first.live else "Nothing will lift this cordon, so name the node in mco_uncordon."
        alike = len(held) == len(nodes) and len({claim.holder for claim in held.values()}) == 1
        told = [f"{name} is cordoned {claim}" + f": {claim.why}" * bool(claim.why) for name, claim in held.items()]
        yield node_finding(
            snapshot,
            NODE_LEFT_CORDONED,
            key,
            nodes,
            related=[claim.ref for claim in held.values() if claim.ref],
            severity=Severity.WARNING,
            summary=f"{names_that(nodes, 'is', 'are')} Done and Ready, but cordoned" + f" {first}" * alike,
            evidence=[*told[:5], "" if told and holder == "unrecorded" else evidence],
            impact="a cordoned node counts against maxUnavailable, and nothing says Degraded when that stops a rollout",
            do_not="uncordon it blindly: a waiting rollout starts at once",
            advice=advice,
            since=oldest(map(cordoned_at, nodes)),
            alias=f"{NODE_LEFT_CORDONED}:{holder}" if key != holder else "",
        )


def _cordon_holder(node: Node) -> str:
    if not node.desired_drain:
        return "unrecorded"
    if node.desired_drain.startswith("drain-"):
        return "drain-pending" if drain_requested(node) else "drained"
    return UNCORDON_PENDING if uncordon_requested(node) else "outside"


def _drains_by_controller(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return cause.key == CONTROLLER and snapshot.has(Behaviour.CONTROLLER_DRAINS)


def _budgets_not_collected(snapshot: Snapshot, options: Options) -> Iterator[str]:
    unread = kinds.DISRUPTION_BUDGET not in snapshot.complete
    if unread and any(stuck_in_drain(snapshot, node, options) for node in snapshot.nodes.values()):
        yield f"what blocks the drain may be missed: {snapshot.why_incomplete(kinds.DISRUPTION_BUDGET)}"


_TRAITS = [Trait.HOLDS_UP_POOL, Trait.ADVICE_RELEASES]
RULES = (
    Rule(
        NODE_DRAIN_BLOCKED,
        node_drain_blocked,
        gaps=[all_of(kinds.NODE), undated_updates, _budgets_not_collected, context_of(kinds.VIRTUAL_MACHINE)],
        traits=_TRAITS,
        causes=[Cause(DAEMON_NOT_READY, _drains_by_controller)],
        explains=[MessageKind.DRAIN],
    ),
    Rule(
        NODE_LEFT_CORDONED,
        node_left_cordoned,
        gaps=[all_of(kinds.NODE), context_of(kinds.MAINTENANCE)],
        traits=_TRAITS,
        causes=[controller_down(UNCORDON_PENDING)],
    ),
)

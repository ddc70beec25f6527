"""Pools that hand out no update, and nodes that no pool can claim."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from datetime import datetime

from ..._base.options import Options
from ..._base.text import count, listing
from ..._diagnosis.findings import RUN_UNFINISHED, Finding, Severity, Trait
from ..._diagnosis.node_findings import CONTROLLER_LOG, SHOW_FIELDS, grouped, names, names_that, node_finding
from ..._diagnosis.rule import Cause, Rule, all_of, context_of, sharing
from ..._kube import kinds
from ..._kube.objects import dig_list
from ..._mco.claims import pause_claim
from ..._mco.daemon.node_states import (
    has_no_slot,
    in_trouble_since,
    is_passed_over,
    is_stuck,
    slot_holders,
    unfit_conditions,
)
from ..._mco.daemon.progress import changed_at, idle_since, newest, older_than, oldest, pool_activity, rollout_pending
from ..._mco.generators.generation import frozen_by
from ..._mco.nodes import Node
from ..._mco.pools import PAUSED_BY, PausedFor, Pool
from ..._mco.releases import Behaviour
from ..._mco.render.render_errors import render_faults
from ..._mco.render.rendering import missing_inputs, sources_of
from ..._mco.runs import runs_in_order
from ..._mco.snapshot import Snapshot
from ..._mco.topology import takes_turns_with
from ..images.build_rules import OS_BUILD_FAILED
from ..operator.pod_rules import controller_down

POOL_PAUSED = "pool_paused"
POOL_BLOCKED = "pool_blocked"
NODE_POOL_AMBIGUOUS = "node_pool_ambiguous"


def pool_paused(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    for pool in snapshot.pools.values():
        # A pause that a run means to keep is told once, with that run.
        if pool.paused and pool.pause_mark(PAUSED_BY) not in runs_in_order(snapshot):
            yield _paused(snapshot, pool)


def _paused(snapshot: Snapshot, pool: Pool) -> Finding:
    waiting = _waiting(snapshot, pool)
    # Without the nodes, the pool's own status has to do.
    pending = bool(waiting) if kinds.NODE in snapshot.complete else pool.target != pool.current
    run = pool.paused_by_run
    claim = None if run else pause_claim(snapshot, pool)
    evidence = [f"its target is {pool.target}, and {names_that(waiting, 'is', 'are')} not on it"] if waiting else []
    if not snapshot.has(Behaviour.CERTIFICATES_DELIVERED_APART):
        evidence.append("on this release a paused pool also misses the rotation of the kubelet's CA")
    if run:
        summary = f"{pool.ref} is still paused by run {run} of this collection"
        playbook = "rollout" if pool.paused_for is PausedFor.ROLLOUT else "remediate"
        advice = f"If that run has ended, run {playbook} again to finish it, or undo with -e {_run_option(run)}."
        do_not = "unpause it by hand: its target may be a half-made config"
    else:
        summary = f"{pool.ref} is paused, with {'a' if pending else 'no'} change pending"
        unpause = f"oc patch mcp {shlex.quote(pool.name)} --type merge -p " + """'{"spec":{"paused":false}}'"""
        release = f"config_diff_info shows what is pending, and `{unpause}` releases it."
        advice = f"Ask whoever paused it. {release}"
        if claim:
            summary += f"; it is held {claim}"
            evidence = [*filter(None, [claim.why]), *evidence]
            advice = {True: claim.end, False: f"Nothing will lift this pause. {release}", None: advice}[claim.live]
        do_not = "unpause it without its owner's consent: nodes may reboot at once"
    return Finding(
        POOL_PAUSED,
        pool.name,
        Severity.WARNING if pending or run else Severity.INFO,
        (pool.ref, *([claim.ref] if claim and claim.ref else [])),
        summary,
        advice,
        since=claim.since if claim else None,
        evidence=tuple(evidence),
        impact="its nodes take no change and no upgrade while it is paused",
        do_not=do_not,
        # A run lifts its own pause through the gate.
        traits=frozenset({Trait.HOLDS_BACK_CHANGES if run else Trait.ADVICE_RELEASES}),
        pools=(pool.name,),
    )


def _run_option(run: str) -> str:
    return shlex.quote(f"mco_run_id={run}")


def pool_blocked(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    for pool in snapshot.pools.values():
        yield from _unrendered(snapshot, pool, options)
        waiting = [] if pool.paused else _waiting(snapshot, pool)
        if not waiting:
            continue
        holders = slot_holders(snapshot, pool, options)
        stuck = {node.name for node in holders}
        only_they_are_left = all(node.name in stuck and is_passed_over(snapshot, node) for node in waiting)
        partner = takes_turns_with(snapshot, pool)
        if has_no_slot(snapshot, pool, holders):
            yield _blocked(snapshot, pool, holders, waiting)
        elif only_they_are_left:
            yield _blocked(snapshot, pool, waiting, waiting)
        elif partner and (out := [node for node in snapshot.nodes_of(partner) if node.unavailable]):
            if holders := [node for node in out if is_stuck(snapshot, node, options)]:
                yield _blocked(snapshot, pool, holders, waiting)
        elif older_than(snapshot, _idle_since(snapshot, pool, partner), options.stuck_after):
            yield _unattended(snapshot, pool, waiting)


def _idle_since(snapshot: Snapshot, pool: Pool, partner: Pool | None) -> datetime | None:
    """A pool that waits for its turn is idle only since its partner's last step."""
    since = idle_since(snapshot, pool)
    return newest([since, pool_activity(snapshot, partner)]) if since and partner else since


def _unrendered(snapshot: Snapshot, pool: Pool, options: Options) -> Iterator[Finding]:
    """Finds a MachineConfig that came after the target, and that the controller has passed over without a word."""
    target = snapshot.machine_configs.get(pool.target)
    listed = pool.target_sources and snapshot.has(Behaviour.SOURCE_LIST_KEPT_CURRENT)
    if not (target and target.created and listed and pool.observed):
        return
    late = [
        source
        for source in sources_of(snapshot, pool)
        if source.name not in pool.target_sources and source.created and source.created > target.created
        if older_than(snapshot, source.created, options.stuck_after)
    ]
    if not late or pool.is_true("RenderDegraded") or missing_inputs(snapshot, pool):
        return
    if not frozen_by(snapshot, pool) and not render_faults(snapshot, pool):
        yield Finding(
            POOL_BLOCKED,
            f"{pool.name}:unrendered",
            Severity.WARNING,
            (pool.ref, *(source.ref for source in late)),
            f"{pool.ref} reports no error, but has not rendered {listing(source.name for source in late)}",
            f"Read the controller's log: {CONTROLLER_LOG}.",
            evidence=(f"its target is still {pool.target}, which does not list {late[0].name}",),
            impact="the change reaches no node",
            pools=(pool.name,),
            since=oldest(source.created for source in late),
        )


def _waiting(snapshot: Snapshot, pool: Pool) -> list[Node]:
    """The nodes that have not been given the target."""
    return [node for node in rollout_pending(snapshot, pool) if node.desired != pool.target]


def _blocked(snapshot: Snapshot, pool: Pool, holders: list[Node], waiting: list[Node]) -> Finding:
    limit = pool.max_unavailable(len(snapshot.nodes_of(pool)))
    held_since = oldest(in_trouble_since(snapshot, node) for node in holders)
    return node_finding(
        snapshot,
        POOL_BLOCKED,
        pool.name,
        holders,
        related=[pool.ref],
        summary=f"{pool.ref} cannot go on with its rollout, because {names_that(holders, 'is', 'are')} unavailable",
        evidence=[f"maxUnavailable is {limit}", *(f"{node.name} is {_state(node)}" for node in holders[:3])],
        impact=f"{count(len(waiting), 'node')} will not get {pool.target}",
        do_not="raise maxUnavailable: that takes healthy nodes down too, and frees no stuck one",
        advice=f"Bring {names(holders)} back; the rollout then goes on by itself.",
        since=newest([held_since, changed_at(pool, "Updating")]),
    )


def _state(node: Node) -> str:
    words = ["NotReady" if name == "Ready" else name for name in unfit_conditions(node)]
    if node.cordoned:
        words.append("cordoned")
    return listing([*words, f"in state {node.state or 'none'}"])


def _unattended(snapshot: Snapshot, pool: Pool, waiting: list[Node]) -> Finding:
    return Finding(
        POOL_BLOCKED,
        pool.name,
        Severity.CRITICAL,
        (pool.ref,),
        f"{pool.ref} has a free slot, but the controller gives its target to no node",
        f"Read the controller's log: {CONTROLLER_LOG}. A layered pool waits for its MachineOSBuild.",
        evidence=(f"{names_that(waiting, 'waits', 'wait')} for {pool.target}, and no node is updating",),
        impact=f"{count(len(waiting), 'node')} will not get {pool.target}",
        do_not="write desiredConfig on the nodes yourself: that bypasses maxUnavailable",
        pools=(pool.name,),
        since=idle_since(snapshot, pool),
    )


def node_pool_ambiguous(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    rivals = {node.name: _rivals(snapshot, node) for node in snapshot.nodes.values()}
    keyed = (("+".join(pool.name for pool in pools), snapshot.nodes[name]) for name, pools in rivals.items() if pools)
    for key, nodes in grouped(keyed):
        pools = rivals[nodes[0].name]
        managed = snapshot.pool_of(nodes[0]) is not None
        impact = "no pool counts or updates them, while every pool says Updated"
        yield node_finding(
            snapshot,
            NODE_POOL_AMBIGUOUS,
            key,
            nodes,
            related=[pool.ref for pool in pools],
            severity=Severity.INFO if managed else Severity.WARNING,
            summary=f"{names_that(nodes, 'matches', 'match')} the pools {listing(pool.name for pool in pools)} at once",
            evidence=[f"{nodes[0].name} runs {nodes[0].current or 'no known config'}"],
            impact="master manages them, so the custom pool's settings do not reach them" if managed else impact,
            do_not="relabel many nodes at once: a node that changes pool may be drained and rebooted",
            advice="Remove the label that one of the pools selects, or narrow that pool's nodeSelector.",
            pools=tuple(pool.name for pool in pools),
            since=None,
        )
    yield from _in_no_pool(snapshot)


def _in_no_pool(snapshot: Snapshot) -> Iterator[Finding]:
    """Finds nodes that no pool selects. The pool of their config must be at hand: else it may still select them."""
    known = tuple(f"rendered-{pool.name}" for pool in snapshot.pools.values() if pool.spec.get("nodeSelector"))
    nodes = [
        node
        for node in snapshot.nodes.values()
        if node.labels and not node.windows and node.current.rpartition("-")[0] in known
        if not snapshot.pools_selecting(node)
    ]
    if nodes and kinds.POOL in snapshot.complete:
        yield node_finding(
            snapshot,
            NODE_POOL_AMBIGUOUS,
            "none",
            nodes,
            severity=Severity.WARNING,
            summary=f"{names_that(nodes, 'matches', 'match')} no pool",
            evidence=[f"{nodes[0].name} runs {nodes[0].current}"],
            impact="no pool counts or updates them, while every pool says Updated",
            do_not="relabel many nodes at once: a node that changes pool may be drained and rebooted",
            advice="Put back the role label that its pool selects, or correct that pool's nodeSelector.",
            since=None,
        )


def _rivals(snapshot: Snapshot, node: Node) -> list[Pool]:
    """The pools that clash over the node. Every pool beats worker, so only the others can."""
    pools = [pool for pool in snapshot.pools_selecting(node) if pool.name != "worker"]
    return pools if len(pools) > 1 else []


def _paused_by_that_run(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return snapshot.pools[symptom.key].paused_by_run == cause.key


def _undated_pools(snapshot: Snapshot, options: Options) -> Iterator[str]:
    undated = [
        pool.name
        for pool in snapshot.pools.values()
        if not pool.paused and not dig_list(pool.metadata, "managedFields") and rollout_pending(snapshot, pool)
        if not any(node.updating for node in snapshot.nodes_of(pool))
    ]
    if undated and not snapshot.live:
        yield f"without managedFields the dump cannot show how long {listing(undated)} has stood still; {SHOW_FIELDS}"


RULES = (
    Rule(
        POOL_PAUSED,
        pool_paused,
        needs=[kinds.POOL],
        gaps=[context_of(kinds.COMPLIANCE_SUITE, kinds.REMEDIATION, kinds.UPGRADE_JOB)],
        causes=[Cause(RUN_UNFINISHED, _paused_by_that_run)],
    ),
    Rule(
        POOL_BLOCKED,
        pool_blocked,
        needs=[kinds.POOL, kinds.NODE],
        gaps=[_undated_pools],
        traits=[Trait.ADVICE_RELEASES],
        causes=[
            Cause(Trait.HOLDS_UP_POOL, sharing(kinds.NODE)),
            controller_down(),
            Cause(OS_BUILD_FAILED, sharing(kinds.POOL)),
        ],
    ),
    Rule(NODE_POOL_AMBIGUOUS, node_pool_ambiguous, gaps=[all_of(kinds.NODE, kinds.POOL)]),
)

"""Nodes that are degraded, stalled or unavailable for a reason that no other rule explains."""

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import (
    CONTROLLER_LOG,
    NO_FORGED_STATE,
    culprits_of,
    daemon_log,
    grouped,
    how_to_take_back,
    names,
    names_that,
    node_finding,
    refs_of,
    undated_updates,
)
from ..._diagnosis.rule import Cause, Rule, key_is
from ..._mco.daemon.drift import runs_coreos
from ..._mco.daemon.half_written import failed_write, holds_subject
from ..._mco.daemon.messages import Message, MessageKind, quote, unknown_account
from ..._mco.daemon.node_states import complaint, is_stuck, left_cordoned, missing_configs, unfit_conditions
from ..._mco.daemon.progress import step_of
from ..._mco.nodes import Node
from ..._mco.render.rendering import sources_of
from ..._mco.render.suspects import suspects_on
from ..._mco.snapshot import Snapshot
from ..drains.rules import stuck_in_drain
from ..operator.pod_rules import DAEMON_NOT_READY, controller_down, nodes_without_daemon
from ..registries.rules import REGISTRY_ENTRY_INVALID
from .outage_rules import NODE_STRANDED, down_in_update
from .rule_parts import BY_FATAL_CONFIG, BY_INVALID_CONFIG, BY_PENDING_CERTIFICATE, SAME_NODE, node_rule

NODE_DEGRADED = "node_degraded"

STALLED, UNAVAILABLE, UNINITIALIZED = "stalled", "unavailable", "uninitialized"

_EXISTS_AGAIN = (
    "it missed a config that exists now",
    "The daemon retries every minute, so this should clear by itself.",
)
_THEN_RECOVER = "The role recover_nodes then frees the node."
_REVERT = f"Correct or delete the MachineConfig behind it. {_THEN_RECOVER}"
# Known messages that have no rule of their own: the fault, and the way out.
_KNOWN: dict[str, tuple[str, str]] = {
    MessageKind.MISSING_CONFIG: _EXISTS_AGAIN,
    MessageKind.BOOTSTRAP: _EXISTS_AGAIN,
    MessageKind.UNCORDON: ("the controller did not uncordon it", f"Mend the controller: {CONTROLLER_LOG}."),
    MessageKind.NO_CONTROLLER_CONFIG: ("the ControllerConfig is missing", "See why the operator has not created it."),
    MessageKind.DISK_RECORD: (
        "the record of its config cannot be read",
        "The role recover_nodes verifies the disk, and writes /etc/machine-config-daemon/currentconfig anew.",
    ),
    MessageKind.RUNTIME_RELOAD: (
        "CRI-O rejects the new settings",
        "Correct Image/cluster or the mirror set behind them.",
    ),
    MessageKind.WRITE_FAILED: ("a file of the new config cannot be written", _REVERT),
    MessageKind.UNIT_FAILED: ("a unit of the new config cannot be enabled", _REVERT),
    MessageKind.SERVICE_FAILED: (
        "a service that a node disruption policy names fails with the new config",
        "Correct the MachineConfig behind it, or the policy in MachineConfiguration/cluster.",
    ),
    MessageKind.DISK_FAULT: (
        "its disk refuses a write",
        "On the node, look for a full or read-only filesystem, and with `lsattr` for an immutable file.",
    ),
    MessageKind.EXTENSIONS_MISSING: (
        "packages of its extensions are not installed",
        "On the node, read `rpm-ostree status -v`, and `journalctl -b -1 -u ostree-finalize-staged`.",
    ),
    MessageKind.NO_DISRUPTION_POLICY: (
        "the operator has not published the node disruption policies",
        "Look at the status of MachineConfiguration/cluster, and at the machine-config-operator's log.",
    ),
}
_CONFIG_AT_FAULT = (
    MessageKind.WRITE_FAILED,
    MessageKind.UNIT_FAILED,
    MessageKind.RUNTIME_RELOAD,
    MessageKind.SERVICE_FAILED,
)
_NODE_AT_FAULT = _KNOWN.keys() - {*_CONFIG_AT_FAULT, MessageKind.EXTENSIONS_MISSING}


def node_degraded(explained: Collection[MessageKind], snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    no_daemon = nodes_without_daemon(snapshot, options)
    stuck = [node for node in snapshot.nodes.values() if node.degraded or snapshot.pool_of(node)]
    stuck = [
        node
        for node in stuck
        if is_stuck(snapshot, node, options) and not _explained(snapshot, node, options, explained)
    ]
    for key, nodes in grouped((_key(snapshot, node), node) for node in stuck if node.degraded):
        yield _degraded(snapshot, key, nodes)
    silent = [node for node in stuck if not node.degraded and node.name not in no_daemon]
    for key, nodes in grouped((_silence(node), node) for node in silent):
        yield _stalled(snapshot, nodes) if key == STALLED else _unavailable(snapshot, key, nodes)


def _explained(snapshot: Snapshot, node: Node, options: Options, explained: Collection[MessageKind]) -> bool:
    if node.degraded:
        kind = complaint(snapshot, node).kind
        lacks_one = kind in (MessageKind.MISSING_CONFIG, MessageKind.BOOTSTRAP) and missing_configs(snapshot, node)
        return kind in explained or bool(lacks_one)
    if node.updating and missing_configs(snapshot, node):
        return True
    return any(holds(snapshot, node, options) for holds in (down_in_update, stuck_in_drain, left_cordoned))


def _key(snapshot: Snapshot, node: Node) -> str:
    kind = complaint(snapshot, node).kind
    if kind in _KNOWN:
        return kind
    # Names, addresses and counters differ from node to node and from retry to retry.
    gist = re.sub(r"\S*\d\S*", "", quote(node.reason.replace(node.name, "0"), most=2000))
    return hashlib.sha256(gist.encode()).hexdigest()[:8]


def _degraded(snapshot: Snapshot, key: str, nodes: list[Node]) -> Finding:
    fault, remedy = _KNOWN.get(key, (quote(nodes[0].reason, most=120) or "no reason is given", ""))
    foreign = key in (MessageKind.SERVICE_FAILED, MessageKind.UNIT_FAILED) and _lack_a_coreos_unit(snapshot, nodes)
    culprits = [] if foreign or key in _NODE_AT_FAULT else culprits_of(snapshot, nodes)
    leads = [] if culprits or key in _KNOWN else suspects_on(snapshot, nodes[0]).by_users
    if foreign:
        fault, remedy = _on_rhel(complaint(snapshot, nodes[0]).subject)
    elif culprits:
        take_back = f"{how_to_take_back(culprits)} {_THEN_RECOVER}"
        # Where the node may as well be at fault, look there first.
        remedy = take_back if key in _CONFIG_AT_FAULT or not remedy else f"{remedy} If the node is sound: {take_back}"
        fault = f"{fault}, from {listing(culprits, 3)}"
    if account := unknown_account(nodes[0].reason):
        fault = f"{fault}; the node has no account or group named {account}"
        remedy += " A MachineConfig cannot create an account, so give the file a numeric id, or root."
    config_at_fault = key in _CONFIG_AT_FAULT and not foreign
    half = next(((node, said) for node in nodes if (said := failed_write(snapshot, node))), None)
    return node_finding(
        snapshot,
        NODE_DEGRADED,
        key,
        nodes,
        culprits=refs_of(culprits),
        related=refs_of(leads),
        evidence=[_half_written(*half) if half else "", f"its update brings {listing(leads)}" if leads else ""],
        summary=f"{names_that(nodes, 'is', 'are')} Degraded: {fault}",
        do_not=NO_FORGED_STATE,
        advice=f"{remedy} Read the daemon's log: {daemon_log(snapshot, nodes[0])}.".lstrip(),
        bad_configs=tuple(sorted({node.desired for node in nodes if node.failing and config_at_fault})),
    )


def _lack_a_coreos_unit(snapshot: Snapshot, nodes: Sequence[Node]) -> bool:
    """Whether these are RHEL nodes, and the unit is none that a user's config brings."""
    subject, pool = complaint(snapshot, nodes[0]).subject, snapshot.pool_of(nodes[0])
    own = [config for config in sources_of(snapshot, pool) if not config.controller_hash] if pool else []
    absent = bool(re.search(r"not found|does not exist", nodes[0].reason))
    return absent and not any(map(runs_coreos, nodes)) and not any(holds_subject(config, subject) for config in own)


def _on_rhel(unit: str) -> tuple[str, str]:
    return (
        f"the update needs {quote(unit) or 'a unit'}, which CoreOS has and RHEL lacks",
        "The change itself is sound. Upgrade to a z-stream whose daemon allows for RHEL workers, or replace them with "
        "CoreOS ones. Until then, a unit of that name that does the same work, such as `update-ca-trust extract` for "
        "the CA bundle, lets the update pass.",
    )


def _half_written(node: Node, said: Message) -> str:
    return (
        f"the daemon fails at {quote(said.subject)} of {node.desired}, and rolls nothing back: the difference that "
        f"{node.name} reports is its own write, not drift"
    )


def _silence(node: Node) -> str:
    if node.updating and node.ready:
        return STALLED
    return UNAVAILABLE if unfit_conditions(node) else UNINITIALIZED


def _stalled(snapshot: Snapshot, nodes: list[Node]) -> Finding:
    first = nodes[0]
    return node_finding(
        snapshot,
        NODE_DEGRADED,
        STALLED,
        nodes,
        summary=f"the update of {names(nodes)} makes no progress, and no error is reported",
        evidence=[
            f"{first.name} is Ready, in state {first.state or 'none'}, and is to apply {first.desired}",
            f"it is {step_of(snapshot, first)}",
        ],
        do_not="delete the daemon's pod in mid-update: a killed update is not rolled back",
        advice=f"Read the daemon's log: {daemon_log(snapshot, first)}. If it is only slow, raise mco_stuck_after.",
    )


def _unavailable(snapshot: Snapshot, key: str, nodes: list[Node]) -> Finding:
    first = nodes[0]
    conditions = listing("NotReady" if name == "Ready" else name for name in unfit_conditions(first))
    if key == UNAVAILABLE:
        summary, evidence = "unavailable outside any update", f"{first.name} is {conditions}"
        advice = f"Bring the node back or remove it. Start with `oc describe node {shlex.quote(first.name)}`."
    else:
        summary, evidence = "not taken on by a daemon", f"{first.name} lacks the MCO's state or config annotations"
        advice = f"Read the daemon's log: {daemon_log(snapshot, first)}."
    return node_finding(
        snapshot,
        NODE_DEGRADED,
        key,
        nodes,
        severity=Severity.WARNING,
        summary=f"{names_that(nodes, 'is', 'are')} {summary}",
        evidence=[evidence],
        impact="such a node counts against maxUnavailable, so it can stop the pool's next rollout",
        do_not="write the MCO's annotations by hand",
        advice=advice,
    )


def last_resorts(others: Sequence[Rule]) -> list[Rule]:
    """The rule for the complaints that none of the others explains."""
    causes = [
        controller_down(MessageKind.UNCORDON),
        Cause(DAEMON_NOT_READY, SAME_NODE),
        Cause(NODE_STRANDED, SAME_NODE),
        BY_PENDING_CERTIFICATE,
        BY_FATAL_CONFIG,
        BY_INVALID_CONFIG,
        Cause(REGISTRY_ENTRY_INVALID, key_is(MessageKind.RUNTIME_RELOAD)),
    ]
    find = partial(node_degraded, {kind for rule in others for kind in rule.explains})
    return [node_rule(NODE_DEGRADED, find, causes, traits=[Trait.CLEARS_ON_RETRY], gaps=[undated_updates])]

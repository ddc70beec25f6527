"""Updates that fail on the node: at the pull, in rpm-ostree, or because the daemon refuses the change."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import config_refs, daemon_log, grouped, names, names_that, node_finding
from ..._diagnosis.rule import Cause, key_is
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.daemon import messages
from ..._mco.daemon.messages import MessageKind, PullCause, quote
from ..._mco.daemon.node_states import complaint, complaints
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from ..._mco.render.config_diff import Change, Content
from ..._mco.render.reconciling import unreconcilable_changes
from ..._mco.render.rendering import sources_of
from ..._mco.snapshot import Snapshot
from ..proxy.rules import DAEMON_PROXY_STALE
from ..registries.rules import REGISTRY_POLICY_BLOCKS_RELEASE
from .outage_rules import NODE_STRANDED
from .rule_parts import BY_INVALID_CONFIG, SAME_NODE, node_rule

NODE_IMAGE_PULL_FAILED = "node_image_pull_failed"
NODE_OS_UPDATE_FAILED = "node_os_update_failed"
NODE_UNRECONCILABLE = "node_unreconcilable"

# By cause: what went wrong, and what to mend.
_PULL_FAULTS: dict[str, tuple[str, str]] = {
    PullCause.PROXY: ("the proxy cannot be used", "Check Proxy/cluster, and the proxy variables of the daemons."),
    PullCause.POLICY: ("the registry policy forbids it", "Allow the registry in Image/cluster."),
    PullCause.CREDENTIALS: ("the registry refuses the credentials", "Correct the Secret openshift-config/pull-secret."),
    PullCause.CERTIFICATE: ("the registry's certificate is not trusted", "Add its CA to the cluster's trusted bundle."),
    PullCause.DNS: ("the registry's name does not resolve", "Check DNS on the node, and the names of the mirrors."),
    PullCause.ABSENT: ("the registry does not have it", "Mirror the whole release, and check the mirror sets."),
    PullCause.DISK_FULL: ("the disk is full", "Free space in /var and /run on the node."),
    PullCause.NETWORK: ("the registry cannot be reached", "Check the route and the firewall from the node."),
    PullCause.EXTRACTION: ("it was not extracted", "Check that the node can pull it, and has space in /run."),
}
_UNTOLD_PULL_FAULT = ("the daemon does not say why", "Check the proxy, DNS, the pull secret, the CA and the mirrors.")


def node_image_pull_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    said = complaints(snapshot, MessageKind.PULL)
    for cause, nodes in grouped((message.detail or "other", node) for node, message in said):
        fault, remedy = _PULL_FAULTS.get(cause, _UNTOLD_PULL_FAULT)
        yield node_finding(
            snapshot,
            NODE_IMAGE_PULL_FAILED,
            cause,
            nodes,
            summary=f"{names(nodes)} cannot get an image for the OS update: {fault}",
            do_not="use the force file, or delete the daemon's pod in mid-pull: that can leave the wrong OS booted",
            advice=f"{remedy} The daemon retries by itself. Its log: {daemon_log(snapshot, nodes[0])}.",
        )


def node_os_update_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    # Retries word the same failure differently, so the config that is being applied stands for the cause.
    for key, nodes in grouped(
        (node.desired or "unnamed", node) for node, said in complaints(snapshot, MessageKind.OS_UPDATE)
    ):
        unfinalized = nodes[0].mco_annotation("ostree-finalize-staged-failure")
        full = complaint(snapshot, nodes[0]).detail == PullCause.DISK_FULL
        yield node_finding(
            snapshot,
            NODE_OS_UPDATE_FAILED,
            key,
            nodes,
            related=config_refs([nodes[0].desired]),
            summary=f"rpm-ostree fails to update {names(nodes)}" + (": the disk is full" if full else ""),
            evidence=[f"the last staged OS was not finalized: {quote(unfinalized)}" if unfinalized else ""],
            do_not="edit the node's annotations: that only turns the error into an OS mismatch",
            advice=f"{_os_advice(snapshot, nodes[0])} The daemon retries by itself.",
        )


def _os_advice(snapshot: Snapshot, node: Node) -> str:
    if _may_be_a_pull(snapshot, node):
        return (
            f"Only the daemon's log has the cause: {daemon_log(snapshot, node)}. Most often the image cannot be "
            "pulled: check the proxy, DNS, the pull secret, the CA and the mirrors."
        )
    return (
        "On the node, read `rpm-ostree status -v` and `journalctl -u rpm-ostreed` from the first failure on. "
        "Look for layered or overridden packages and for a full /boot."
    )


def _may_be_a_pull(snapshot: Snapshot, node: Node) -> bool:
    logged = messages.logged_os_failure(snapshot.logs.get(node.name, []))
    return messages.hides_its_cause(node.reason) and not logged


def _cause_is_untold(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return any(_may_be_a_pull(snapshot, snapshot.nodes[name]) for name in symptom.names(kinds.NODE.name))


def node_unreconcilable(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    refusing = [node for node, message in complaints(snapshot, MessageKind.UNRECONCILABLE)]
    about_to = [node for node in snapshot.nodes.values() if node.updating and node.ready and not node.cordoned]
    verdicts: dict[tuple[str, str], tuple[list[Ref], str]] = {}
    for node in (*refusing, *about_to):
        if (node.current, node.desired) not in verdicts:
            verdicts[node.current, node.desired] = _refused_change(snapshot, node)
    doomed = [node for node in about_to if verdicts[node.current, node.desired][1]]
    keyed = (
        ("+".join(ref.name for ref in verdicts[node.current, node.desired][0]) or node.desired or "unnamed", node)
        for node in (*refusing, *doomed)
    )
    for key, nodes in grouped(keyed):
        yield _unreconcilable(snapshot, key, nodes, *verdicts[nodes[0].current, nodes[0].desired])


def _unreconcilable(snapshot: Snapshot, key: str, nodes: list[Node], culprits: list[Ref], why: str) -> Finding:
    refused = any(node.degraded for node in nodes)
    proven = bool(why)
    why = quote(why or complaint(snapshot, nodes[0]).detail.removesuffix(": unreconcilable")) or "no reason given"
    verb = names_that(nodes, "refuses", "refuse") if refused else f"{names(nodes)} will refuse"
    if not culprits:
        source, advice = nodes[0].desired, "config_diff_info names the MachineConfig behind each change: correct it."
    elif not proven:
        source = f"{nodes[0].desired}, to which {listing(culprits)} is new"
        advice = "That is only a lead: check it against the daemon's reason with config_diff_info, then correct it."
    elif culprits[0].kind == kinds.POOL.name:
        source = f"what the machineConfigSelector of {culprits[0]} now selects"
        advice = "Make the selector include the worker role, or put back the MachineConfig that was removed."
    else:
        source, advice = listing(culprits), f"Correct or delete {listing(culprits)}."
    return node_finding(
        snapshot,
        NODE_UNRECONCILABLE,
        key,
        nodes,
        culprits=culprits,
        related=config_refs(node.desired for node in nodes),
        severity=Severity.CRITICAL if refused else Severity.WARNING,
        summary=f"{verb} {source}: {why}",
        evidence=[f"{nodes[0].name} is to apply {nodes[0].desired}; the check comes before any drain or write"],
        do_not="use the force file: it does not bypass this check",
        advice=f"{advice} The controller then retargets the node. Disk layout and FIPS change only by reprovisioning.",
        bad_configs=tuple(sorted({node.desired for node in nodes if node.desired != node.current})),
    )


def _refused_change(snapshot: Snapshot, node: Node) -> tuple[list[Ref], str]:
    """The objects behind the change that the daemon refuses, and the reason if the configs show one."""
    old, new, pool = snapshot.body_of(node.current), snapshot.body_of(node.desired), snapshot.pool_of(node)
    refused = unreconcilable_changes(snapshot, old, new) if old and new else []
    if not pool or pool.target != node.desired:
        return [], refused[0][1] if refused else ""
    if not refused:
        # Without the contents, the best lead is what the pool has gained since its last good config.
        return config_refs(set(pool.target_sources) - set(pool.current_sources) if pool.current_sources else ()), ""
    change, why = refused[0]
    return _authors(snapshot, pool, change) or [pool.ref], why


def _authors(snapshot: Snapshot, pool: Pool, change: Change) -> list[Ref]:
    if not change.new:
        return []
    sources = [config for config in sources_of(snapshot, pool) if Content(config).parts[change.kind].get(change.name)]
    added = [config for config in sources if config.name not in pool.current_sources]
    by_users = [config for config in sources if not config.controller_hash]
    return [config.ref for config in added or by_users or sources]


RULES = (
    node_rule(
        NODE_IMAGE_PULL_FAILED,
        node_image_pull_failed,
        [
            Cause(DAEMON_PROXY_STALE, key_is("other", *messages.PROXY_CAN_CAUSE)),
            Cause(REGISTRY_POLICY_BLOCKS_RELEASE, key_is(PullCause.POLICY)),
        ],
        explains=[MessageKind.PULL],
        traits=[Trait.CLEARS_ON_RETRY],
    ),
    node_rule(
        NODE_OS_UPDATE_FAILED,
        node_os_update_failed,
        [Cause(DAEMON_PROXY_STALE, _cause_is_untold), Cause(REGISTRY_POLICY_BLOCKS_RELEASE, _cause_is_untold)],
        explains=[MessageKind.OS_UPDATE],
        traits=[Trait.CLEARS_ON_RETRY],
    ),
    node_rule(
        NODE_UNRECONCILABLE,
        node_unreconcilable,
        [BY_INVALID_CONFIG, Cause(NODE_STRANDED, SAME_NODE)],
        explains=[MessageKind.UNRECONCILABLE],
        traits=[Trait.CLEARS_ON_RETRY],
    ),
)

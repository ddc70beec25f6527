"""Updates that fail on the node: at the pull, or because the daemon refuses the change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import (
    config_refs,
    culprits_of,
    daemon_log,
    grouped,
    how_to_take_back,
    names,
    names_that,
    node_finding,
    refs_of,
)
from ..._diagnosis.rule import Cause, key_is
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.daemon import messages
from ..._mco.daemon.messages import MessageKind, PullCause, quote
from ..._mco.daemon.node_states import complaint, complaints
from ..._mco.generators.image_policies import signed_scopes
from ..._mco.generators.mirror_sets import sets_serving
from ..._mco.generators.registry_files import covers
from ..._mco.generators.registry_sources import sources_in
from ..._mco.nodes import Node
from ..._mco.render.attribution import Contribution, contributions
from ..._mco.render.config_diff import OS_IMAGE
from ..._mco.render.provenance import IMAGE, PULL_SECRET, RELEASE, origin_of
from ..._mco.render.reconciling import unreconcilable_changes
from ..._mco.render.suspects import suspects_on
from ..._mco.snapshot import Snapshot
from ..._mco.topology import layering_configs
from ..proxy.rules import DAEMON_PROXY_STALE
from ..registries.rules import REGISTRY_POLICY_BLOCKS_RELEASE
from .outage_rules import NODE_STRANDED
from .rule_parts import BY_INVALID_CONFIG, SAME_NODE, node_rule

NODE_IMAGE_PULL_FAILED = "node_image_pull_failed"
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
    PullCause.SIGNATURE: (
        "the signature policy rejects it",
        "Mirror the image's signatures with it, or correct the key or the scope of the policy. Do not drop the policy.",
    ),
    PullCause.REFERENCE: ("its name is malformed", "Write the image as <repository>@sha256:<64 hex digits>."),
    PullCause.EXTRACTION: ("it was not extracted", "Check that the node can pull it, and has space in /run."),
}
_UNTOLD_PULL_FAULT = ("the daemon does not say why", "Check the proxy, DNS, the pull secret, the CA and the mirrors.")


def node_image_pull_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    said = complaints(snapshot, MessageKind.PULL)
    for cause, nodes in grouped((message.detail or "other", node) for node, message in said):
        fault, remedy = _PULL_FAULTS.get(cause, _UNTOLD_PULL_FAULT)
        image, overrides = _wanted_image(snapshot, nodes[0]), _overrides(snapshot, nodes)
        settings = _settings_at_fault(snapshot, cause, image, bool(overrides))
        at_fault = overrides if cause in (PullCause.REFERENCE, PullCause.ABSENT, PullCause.DNS, "other") else []
        if at_fault:
            naming = f"{how_to_take_back(at_fault)} Its osImageURL must name an image that the nodes can pull."
            remedy = naming if cause == PullCause.ABSENT else f"{naming} {remedy}"
        what = (
            f"the osImageURL of {listing(item.ref for item in overrides)}"
            if overrides
            else "an image for the OS update"
        )
        yield node_finding(
            snapshot,
            NODE_IMAGE_PULL_FAILED,
            cause,
            nodes,
            culprits=[*refs_of(at_fault), *settings],
            related=[*refs_of(overrides), *layering_configs(snapshot, nodes)],
            summary=f"{names(nodes)} cannot pull {what}: {fault}",
            evidence=[f"{listing(settings)} applies to {quote(image)}" if settings and image else ""],
            do_not="use the force file, or delete the daemon's pod in mid-pull: that can leave the wrong OS booted",
            advice=f"{remedy} The daemon retries by itself. Its log: {daemon_log(snapshot, nodes[0])}.",
        )


def _wanted_image(snapshot: Snapshot, node: Node) -> str:
    config = snapshot.body_of(node.desired)
    return (
        complaint(snapshot, node).subject or node.mco_annotation("desiredImage") or (config.os_image if config else "")
    )


def _overrides(snapshot: Snapshot, nodes: Sequence[Node]) -> list[Contribution]:
    """The sources whose osImageURL the nodes cannot pull."""
    return [item for item in culprits_of(snapshot, nodes) if any(change.kind == OS_IMAGE for change in item.changes)]


def _settings_at_fault(snapshot: Snapshot, cause: str, image: str, overridden: bool) -> list[Ref]:
    """The cluster's settings that decide a pull which fails in this way."""
    if cause == PullCause.CREDENTIALS:
        return [PULL_SECRET]
    if cause == PullCause.SIGNATURE:
        scopes = [scope for scope in signed_scopes(snapshot) if not scope.namespace]
        return [scope.policy for scope in scopes if scope.policy and covers(scope.name, image.partition("@")[0])]
    if cause in (PullCause.ABSENT, PullCause.DNS, PullCause.CERTIFICATE) and not overridden:
        return sets_serving(snapshot, image)
    if cause == PullCause.PROXY and snapshot.proxy and snapshot.proxy.spec.keys() & {"httpProxy", "httpsProxy"}:
        return [snapshot.proxy.ref]
    return [IMAGE] if cause == PullCause.POLICY and sources_in(snapshot) else []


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
    proven, origins = bool(why), [origin_of(snapshot, ref) for ref in culprits]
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
        source = listing(culprits)
        advice = origins[0].how_to_change() if len(origins) == 1 else f"Correct or delete {source}."
    return node_finding(
        snapshot,
        NODE_UNRECONCILABLE,
        key,
        nodes,
        culprits=[ref for origin in origins for ref in origin.refs],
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
        return [item.origin.chain[-1] for item in suspects_on(snapshot, node, node.reason).by_users], ""
    change, why = refused[0]
    found, _ = contributions(snapshot, pool, old, new) if old and new else ([], [])
    authors = [item for item in found if change in item.changes and change.new and not item.withdrawn]
    return [item.origin.chain[-1] for item in authors if item.ref != RELEASE] or [pool.ref], why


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
        NODE_UNRECONCILABLE,
        node_unreconcilable,
        [BY_INVALID_CONFIG, Cause(NODE_STRANDED, SAME_NODE)],
        explains=[MessageKind.UNRECONCILABLE],
        traits=[Trait.CLEARS_ON_RETRY],
    ),
)

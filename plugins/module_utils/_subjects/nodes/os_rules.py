"""Nodes on which rpm-ostree fails, or that came back without their new OS."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Trait
from ..._diagnosis.node_findings import (
    NO_FORGED_STATE,
    by_cause,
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
from ..._diagnosis.rule import Cause
from ..._kube import kinds
from ..._mco.daemon.messages import Message, MessageKind, quote
from ..._mco.daemon.node_states import complaint, complaints
from ..._mco.daemon.os_failures import OsFailure, finalization_error, os_failure
from ..._mco.nodes import Node
from ..._mco.releases import Behaviour
from ..._mco.render.attribution import Contribution
from ..._mco.snapshot import Snapshot
from ..._mco.topology import layering_configs
from ..proxy.rules import DAEMON_PROXY_STALE
from ..registries.rules import REGISTRY_POLICY_BLOCKS_RELEASE
from .rule_parts import BY_INVALID_CONFIG, node_rule

NODE_OS_UPDATE_FAILED = "node_os_update_failed"
NODE_OS_MISMATCH = "node_os_mismatch"

# What went wrong, and what to do on the node.
_FAILURES = {
    OsFailure.WEDGED: (
        "rpm-ostreed is wedged",
        "If `rpm-ostree status` shows no transaction that still moves, run `systemctl restart rpm-ostreed` on each "
        "node. After ten minutes the role recover_nodes does that.",
    ),
    OsFailure.BOOT_FULL: (
        "/boot is full",
        "On each node, free space in /boot: `rpm-ostree cleanup -r` drops the rollback deployment, and "
        "`du -a /boot` shows what else is there, such as a kdump image. Delete nothing under /boot/ostree by hand.",
    ),
    OsFailure.DISK_FULL: (
        "the disk is full",
        "On each node, see with `df /sysroot /boot` which is full. `rpm-ostree cleanup -bm` and `crictl rmi --prune` "
        "free space.",
    ),
    OsFailure.NOT_BOOTABLE: (
        "the image is no operating system",
        "An osImageURL must name a bootable image, built on the one of `oc adm release info --image-for rhel-coreos`.",
    ),
    OsFailure.KERNEL_TYPE: (
        "the kernel cannot be switched",
        "Check that the release has that kernelType for the nodes' architecture, and that no extension needs the "
        "default kernel. Then look in `rpm-ostree status -v` on the node for an override that was left half-made.",
    ),
    OsFailure.PACKAGES: (
        "packages cannot be installed",
        "On each node, `rpm-ostree status -v` lists layered and overridden packages. Remove those that were added by "
        "hand, with `rpm-ostree uninstall` or `rpm-ostree override reset`, and any repository of your own.",
    ),
    OsFailure.KERNEL_ARGUMENTS: (
        "the kernel arguments cannot be changed",
        "On each node, compare `rpm-ostree kargs` with the config. Put back an argument that was removed by hand, "
        "since the daemon deletes the old ones first.",
    ),
}
_LOOK = "On the node, read `rpm-ostree status -v` and `journalctl -u rpm-ostreed` from the first failure on."
_MEND_ANYTHING = "Mend what made the OS update fail: the proxy, the pull secret, a mirror, or space in /boot."
# These are faults of the machine, whatever the command was to change.
_OF_THE_NODE = (OsFailure.WEDGED, OsFailure.BOOT_FULL, OsFailure.DISK_FULL)


def node_os_update_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    failing = [node for node, said in complaints(snapshot, MessageKind.OS_UPDATE)]

    def cause_of(node: Node) -> Hashable:
        failure, found = os_failure(snapshot, node), _culprits(snapshot, [node])
        return failure is not OsFailure.OTHER and (failure, *(item.ref for item in found))

    # Retries word the same failure differently, so the key is the config that is being applied.
    for key, nodes in by_cause(failing, lambda node: node.desired or "unnamed", cause_of):
        failure, culprits = os_failure(snapshot, nodes[0]), _culprits(snapshot, nodes)
        fault, remedy = _untold(snapshot, nodes) if failure is OsFailure.UNTOLD else _FAILURES.get(failure, ("", _LOOK))
        if culprits:
            remedy = how_to_take_back(culprits) + (f" {remedy}" if failure is not OsFailure.PACKAGES else "")
        what = f"apply {listing(culprits, 3)} on" if culprits else "update"
        yield node_finding(
            snapshot,
            NODE_OS_UPDATE_FAILED,
            key,
            nodes,
            culprits=refs_of(culprits),
            related=[*layering_configs(snapshot, nodes), *config_refs(node.desired for node in nodes)],
            summary=f"rpm-ostree fails to {what} {names(nodes)}" + (f": {fault}" if fault else ""),
            evidence=[_unfinalized(nodes[0])],
            do_not="edit the node's annotations: that only turns the error into an OS mismatch",
            advice=f"{remedy} The daemon retries by itself.",
        )


def _culprits(snapshot: Snapshot, nodes: Sequence[Node]) -> list[Contribution]:
    return culprits_of(snapshot, [node for node in nodes if os_failure(snapshot, node) not in _OF_THE_NODE])


def _unfinalized(node: Node) -> str:
    error = finalization_error(node)
    return f"the last staged OS was not finalized: {quote(error)}" if error else ""


def _untold(snapshot: Snapshot, nodes: Sequence[Node]) -> tuple[str, str]:
    layered = layering_configs(snapshot, nodes)
    checks = (
        f"check that the renderedImagePushSpec of {layered[0]} still holds the image, and that the Secret "
        "openshift-config/pull-secret may pull it"
        if layered
        else "check the proxy, DNS, the pull secret, the CA and the mirrors"
    )
    return (
        f"most likely it cannot pull the {'layered ' * bool(layered)}image",
        f"Only the daemon's log has the cause: {daemon_log(snapshot, nodes[0])}. For a failed pull, {checks}.",
    )


def _cause_is_untold(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    nodes = (snapshot.nodes[name] for name in symptom.names(kinds.NODE.name))
    return any(os_failure(snapshot, node) is OsFailure.UNTOLD for node in nodes)


def node_os_mismatch(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    said = complaints(snapshot, MessageKind.OS_MISMATCH)
    for key, nodes in grouped((_short(_expected_image(snapshot, node, message)), node) for node, message in said):
        message = complaint(snapshot, nodes[0])
        told = next((node for node in nodes if os_failure(snapshot, node) in _FAILURES), nodes[0])
        fault, remedy = _FAILURES.get(os_failure(snapshot, told), ("", _MEND_ANYTHING))
        forceable = snapshot.has(Behaviour.FORCE_FILE_FETCHES_OS)
        yield node_finding(
            snapshot,
            NODE_OS_MISMATCH,
            key,
            nodes,
            related=config_refs(node.disk_config for node in nodes),
            summary=f"{names_that(nodes, 'runs', 'run')} another OS image than the rendered config names"
            + (f", because {fault}" if fault else ""),
            evidence=[_unfinalized(told), f"{nodes[0].name} booted {quote(message.detail)}" if message.detail else ""],
            do_not=NO_FORGED_STATE
            if forceable
            else "use the force file alone: before 4.14 it does not fetch the image",
            advice=f"{remedy} The role recover_nodes then makes the daemon repeat the update, for one reboot.",
        )


def _expected_image(snapshot: Snapshot, node: Node, message: Message) -> str:
    body = snapshot.body_of(node.disk_config)
    return message.subject or (body.os_image if body else "")


def _short(image: str) -> str:
    return image.rpartition(":")[2][:12] or "unnamed"


RULES = (
    node_rule(NODE_OS_MISMATCH, node_os_mismatch, [Cause(DAEMON_PROXY_STALE)], explains=[MessageKind.OS_MISMATCH]),
    node_rule(
        NODE_OS_UPDATE_FAILED,
        node_os_update_failed,
        [
            BY_INVALID_CONFIG,
            Cause(DAEMON_PROXY_STALE, _cause_is_untold),
            Cause(REGISTRY_POLICY_BLOCKS_RELEASE, _cause_is_untold),
        ],
        explains=[MessageKind.OS_UPDATE],
        traits=[Trait.CLEARS_ON_RETRY],
    ),
)

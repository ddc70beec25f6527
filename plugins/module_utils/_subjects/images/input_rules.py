"""Faults of the pull secret, of pinned images and of boot images. None of them shows on a node's annotations."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.node_findings import grouped, names, node_finding
from ..._diagnosis.rule import Rule, context_of
from ..._kube import kinds
from ..._kube.objects import Condition, Ref, dig, dig_list, dig_text
from ..._mco.daemon.messages import MessageKind, classify, quote
from ..._mco.daemon.progress import older_than
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from ..._mco.render.provenance import PULL_SECRET, origin_of
from ..._mco.snapshot import Snapshot
from ..operator.status_rules import OPERATOR, OPERATOR_DEGRADED, operator_fault

PULL_SECRET_INVALID = "pull_secret_invalid"
PINNED_IMAGES_FAILED = "pinned_images_failed"
BOOT_IMAGE_UPDATE_FAILED = "boot_image_update_failed"

PINNING_CONDITION = "PinnedImageSetsDegraded"
# One failed sync is retried, and a registry may be away for a moment.
_RETRY_SECONDS = 600


def _operator_says(snapshot: Snapshot, kind: MessageKind) -> Condition | None:
    fault = operator_fault(snapshot)
    return fault if fault and classify(fault.message).kind == kind else None


def pull_secret_invalid(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    config = snapshot.controller_config
    failing = config.condition_if("TemplateControllerFailing") if config else None
    reported = _operator_says(snapshot, MessageKind.PULL_SECRET)
    fault = reported or (failing if failing and classify(failing.message).kind == MessageKind.PULL_SECRET else None)
    if fault:
        yield Finding(
            PULL_SECRET_INVALID,
            PULL_SECRET.name,
            Severity.CRITICAL,
            (PULL_SECRET,),
            f"the global pull secret, {PULL_SECRET}, is missing, empty or malformed",
            'Put back a whole one, which is JSON of the form {"auths": {...}}: `oc set data secret/pull-secret -n '
            "openshift-config --from-file=.dockerconfigjson=FILE`. If it is gone, create it with the type "
            "kubernetes.io/dockerconfigjson. A node that has taken no update since has the last good one in "
            "/var/lib/kubelet/config.json.",
            evidence=(quote(fault.message, most=400),),
            impact="the operator syncs nothing, so no certificate, proxy setting or upgrade reaches the nodes",
            do_not="replace it with an empty list of registries: the nodes then get that, and can pull nothing",
            since=fault.since,
            alias=f"{OPERATOR_DEGRADED}:{OPERATOR}" if reported else "",
        )


def boot_image_update_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    settings, reported = snapshot.machine_configuration, _operator_says(snapshot, MessageKind.BOOT_IMAGES)
    fault = (settings.condition_if("BootImageUpdateDegraded") if settings else None) or reported
    if not fault or not (reported or older_than(snapshot, fault.since, _RETRY_SECONDS)):
        return
    names = dict.fromkeys(
        re.findall(r"(?:syncing MAPI|reconcile) machine[sS]et ([a-z0-9][\w.-]*\w)", fault.message[:8000], re.IGNORECASE)
    )
    sets = [Ref("MachineSet", name, "openshift-machine-api") for name in names]
    opt_out = "leave it out of spec.managedBootImages in MachineConfiguration/cluster, and update its image yourself"
    looping = "hot loop" in fault.message
    yield Finding(
        BOOT_IMAGE_UPDATE_FAILED,
        "cluster",
        Severity.CRITICAL if reported else Severity.WARNING,
        (*sets, Ref(kinds.MACHINE_CONFIGURATION.name, "cluster")),
        f"the boot image of {listing(sets) or 'a MachineSet'} cannot be updated"
        + (", as something keeps putting the old one back" if looping else f": {quote(fault.message, most=160)}"),
        f"Take the image out of what applies the MachineSet, most often Git; or {opt_out}."
        if looping
        else f"Correct what the message names in the MachineSet or in its user-data Secret; or {opt_out}.",
        evidence=(quote(fault.message, most=400),),
        impact="no upgrade can start while the operator is Degraded, and new machines boot an old image",
        do_not="turn off the enforcement of boot image skew: that hides machines which cannot join",
        since=fault.since,
        alias=f"{OPERATOR_DEGRADED}:{OPERATOR}" if reported else "",
    )


def pinned_images_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    errors = {
        (name, node.name): error for node in snapshot.nodes.values() for name, error in _pinning_errors(snapshot, node)
    }
    for name, nodes in grouped((name, snapshot.nodes[node]) for name, node in errors):
        origin, error = origin_of(snapshot, Ref(kinds.PINNED_IMAGE_SET.name, name)), errors[name, nodes[0].name]
        full = "storage" in error or "no space left" in error
        remedy = (
            origin.how_to_change(
                "Free space in /var/lib/containers, where 16 GiB must stay free, or list fewer images in"
            )
            if full
            else origin.how_to_change("Mend the pull secret or the mirrors, or else correct the image's reference in")
        )
        yield node_finding(
            snapshot,
            PINNED_IMAGES_FAILED,
            name,
            nodes,
            culprits=origin.refs,
            severity=Severity.WARNING,
            summary=f"{names(nodes)} cannot {'find room for' if full else 'pull'} the images of {origin.chain[-1]}",
            evidence=[f"{nodes[0].name} reports: {quote(error)}"],
            impact="an upgrade or a workload that counts on these images has to pull them",
            advice=f"{remedy} The daemon retries by itself.",
            since=None,
        )
    for pool in snapshot.pools.values():
        absent = [
            item
            for item in _sets_of(pool)
            if kinds.PINNED_IMAGE_SET in snapshot.complete and item not in snapshot.objects
        ]
        if absent and (fault := pool.condition_if(PINNING_CONDITION)):
            yield Finding(
                PINNED_IMAGES_FAILED,
                f"{pool.name}/absent",
                Severity.CRITICAL,
                (*absent, pool.ref),
                f"{pool.ref} names {listing(absent)}, which does not exist",
                "Create the set again, or take its name out of the pool's spec.pinnedImageSets.",
                evidence=(quote(fault.message),),
                pools=(pool.name,),
                since=fault.since,
                alias=f"{OPERATOR_DEGRADED}:{pool.name}/{PINNING_CONDITION}",
            )


def _sets_of(pool: Pool) -> list[Ref]:
    return [Ref(kinds.PINNED_IMAGE_SET.name, dig_text(item, "name")) for item in dig_list(pool.spec, "pinnedImageSets")]


def _pinning_errors(snapshot: Snapshot, node: Node) -> list[tuple[str, str]]:
    """By the set's name. The daemon notes one error on all of a pool's sets, so the set that has the image counts."""
    report = snapshot.get(kinds.CONFIG_NODE, node.name)
    errors = []
    for entry in dig_list(report.status, "pinnedImageSets") if report else ():
        error = dig_text(entry, "lastFailedGenerationError") or " ".join(
            map(str, dig_list(entry, "lastFailedGenerationErrors"))
        )
        wanted = dig(entry, "desiredGeneration")
        outdated = wanted is not None and (
            dig(entry, "currentGeneration") == wanted or dig(entry, "lastFailedGeneration") not in (None, wanted)
        )
        # A large set takes several rounds, and each but the last ends in a requeue.
        if error and not outdated and "requeue" not in error:
            errors.append((dig_text(entry, "name"), error))
    return [(name, error) for name, error in errors if _lists_image_of(snapshot, name, error)] or errors


def _lists_image_of(snapshot: Snapshot, name: str, error: str) -> bool:
    pinned = snapshot.get(kinds.PINNED_IMAGE_SET, name)
    images = [dig_text(image, "name") for image in dig_list(pinned.spec, "pinnedImages")] if pinned else []
    return any(image and image in error for image in images)


def _pinning_unread(snapshot: Snapshot, options: Options) -> Iterator[str]:
    if any(map(_sets_of, snapshot.pools.values())):
        yield from context_of(kinds.CONFIG_NODE, in_dumps=True)(snapshot, options)


RULES = (
    Rule(PULL_SECRET_INVALID, pull_secret_invalid),
    Rule(BOOT_IMAGE_UPDATE_FAILED, boot_image_update_failed),
    Rule(PINNED_IMAGES_FAILED, pinned_images_failed, gaps=[context_of(kinds.PINNED_IMAGE_SET), _pinning_unread]),
)

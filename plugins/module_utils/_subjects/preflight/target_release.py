"""What stands between a cluster and a named release. The operator shows one reason at a time, so each is computed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._kube import kinds
from ..._kube.objects import KubeObject, Ref, dig, dig_list, dig_map, dig_text
from ..._mco.context import ADMIN_ACKS, ADMIN_GATES
from ..._mco.daemon.messages import quote
from ..._mco.os_images import overrides_image, sources_needing_runc
from ..._mco.releases import (
    OLDEST_BOOT_IMAGES,
    Behaviour,
    Release,
    first_beyond_skew,
    has,
    is_beyond_tables,
    is_older_version,
    is_same_minor,
    parse_target,
)
from ..._mco.render.rendering import sources_of
from ..._mco.snapshot import Snapshot

UPGRADE_BLOCKED = "upgrade_blocked"
_CGROUP_V1 = "systemd.unified_cgroup_hierarchy=0"
_SETTINGS = Ref(kinds.MACHINE_CONFIGURATION.name, "cluster")
_CHOOSE = "Set spec.managedBootImages of MachineConfiguration/cluster, to opt in or out."


def target_of(snapshot: Snapshot, version: str) -> Release | None:
    """The release that the operator names, or None if they name none."""
    return parse_target(version, snapshot.release) if version else None


def target_findings(snapshot: Snapshot, target: Release) -> list[Finding]:
    current = snapshot.release or target
    found = list(_own_images(snapshot))
    if is_same_minor(current, target):
        return found
    coming = {item for item in Behaviour if has(target, item) and not has(current, item)}
    found += [*_blockers(snapshot, coming), *_gates(snapshot, coming), *_skews(snapshot, current, target)]
    found += _old_boot_images(snapshot) if has(target, Behaviour.BOOT_IMAGE_AGE_ENFORCED) else []
    found += _without_runc(snapshot, target)
    if is_beyond_tables(target):
        summary = "the target is newer than any release that this collection knows, so its blockers may be missed"
        found.append(_finding("unknown-release", [_version(snapshot)], summary, "Update the collection."))
    return found


def _finding(key: str, objects: Iterable[Ref], summary: str, advice: str, evidence: Iterable[str] = ()) -> Finding:
    return Finding(UPGRADE_BLOCKED, key, Severity.WARNING, tuple(objects), summary, advice, tuple(evidence))


def _version(snapshot: Snapshot) -> Ref:
    return snapshot.cluster_version.ref if snapshot.cluster_version else Ref(kinds.CLUSTER_VERSION.name, "version")


def _blockers(snapshot: Snapshot, coming: set[Behaviour]) -> Iterator[Finding]:
    if Behaviour.CGROUP_V1_REMOVED in coming and _uses_cgroup_v1(snapshot):
        advice = "Set spec.cgroupMode of nodes.config/cluster to v2. Every node then reboots."
        summary = "the cluster uses cgroup v1, which the target no longer has"
        yield _finding("ClusterOnCgroupV1", [Ref(kinds.NODE_SETTINGS.name, "cluster")], summary, advice)
    rhel = [node for node in snapshot.nodes.values() if node.labels.get("node.openshift.io/os_id") == "rhel"]
    if Behaviour.RHEL_WORKERS_REMOVED in coming and rhel:
        summary = f"the target needs RHCOS on every node, and RHEL is on {listing(node.name for node in rhel)}"
        yield _finding("RHELNodes", (node.ref for node in rhel), summary, "Replace those nodes.")
    policy = snapshot.get(kinds.CLUSTER_IMAGE_POLICY, "openshift")
    if Behaviour.RELEASE_BRINGS_IMAGE_POLICY in coming and policy and not policy.owner(kinds.CLUSTER_VERSION):
        summary = f"the target brings its own {policy.ref}"
        yield _finding(
            "ConflictingClusterImagePolicy",
            [policy.ref],
            summary,
            "Create yours under another name, and delete this one.",
        )


def _uses_cgroup_v1(snapshot: Snapshot) -> bool:
    """Where the node config was not read, the configs that are generated from it tell."""
    settings = snapshot.get(kinds.NODE_SETTINGS, "cluster")
    if settings:
        return settings.spec.get("cgroupMode") == "v1"
    return any(_CGROUP_V1 in dig_list(config.spec, "kernelArguments") for config in snapshot.source_configs)


def _gates(snapshot: Snapshot, coming: set[Behaviour]) -> Iterator[Finding]:
    """The MCO's gates on the whole way, and those of anyone for the next step."""
    posted, acks = (snapshot.objects.get(ref) for ref in (ADMIN_GATES, ADMIN_ACKS))
    here = f"ack-{'.'.join(map(str, (snapshot.release or ())[:2]))}-"
    gates = {
        key: (ADMIN_GATES, quote(str(text), most=200), "")
        for key, text in _data(posted).items()
        if key.startswith(here)
    }
    gates.update(_gates_of_the_mco(snapshot, coming))
    for key, (culprit, what, remedy) in gates.items():
        if _data(acks).get(key) != "true":
            advice = f'{remedy} Once that is settled, an administrator sets the key to "true" in {ADMIN_ACKS}.'
            evidence = [] if acks else [f"{ADMIN_ACKS} is not at hand, so it may be acknowledged already"]
            yield _finding(key, [culprit], f"the upgrade waits at the gate {key}: {what}", advice.strip(), evidence)


def _data(config_map: KubeObject | None) -> dict[str, object]:
    return dig_map(config_map.raw, "data") if config_map else {}


def _gates_of_the_mco(snapshot: Snapshot, coming: set[Behaviour]) -> Iterator[tuple[str, tuple[Ref, str, str]]]:
    platform = dig_map(snapshot.infrastructure.status, "platformStatus") if snapshot.infrastructure else {}
    settings = snapshot.machine_configuration
    managers = dig(settings.spec, "managedBootImages", "machineManagers") if settings else None
    unasked = (_SETTINGS, "the MCO will begin to update the boot images of the MachineSets", _CHOOSE)
    if (
        Behaviour.BOOT_IMAGES_MANAGED_ON_AWS_AND_GCP in coming
        and platform.get("type") in ("AWS", "GCP")
        and managers is None
    ):
        yield "ack-4.18-boot-image-opt-out-in-4.19", unasked
    arm = [node for node in snapshot.nodes.values() if dig(node.status, "nodeInfo", "architecture") == "arm64"]
    if Behaviour.ARM_NEEDS_NEWER_BOOTLOADER in coming and arm:
        what = "an arm64 node with an old boot loader does not start the target's kernel"
        yield "ack-4.18-aarch64-bootloader-4.19", (arm[0].ref, what, "Check the boot images of the arm64 nodes.")
    mirrors = [item for kind in kinds.MIRROR_KINDS for item in snapshot.all(kind)]
    if Behaviour.RELEASE_BRINGS_IMAGE_POLICY in coming and mirrors:
        what = "the target verifies the release's Sigstore signatures, in the mirrors too"
        yield "ack-4.20-sigstore-in-4.21", (mirrors[0].ref, what, "Mirror the signatures with the release images.")
    concerned = (
        platform.get("type") in ("Azure", "VSphere") and dig(platform, "azure", "cloudName") != "AzureStackCloud"
    )
    chosen = any(dig(item, "resource") == "machinesets" for item in (managers if isinstance(managers, list) else ()))
    if Behaviour.BOOT_IMAGES_MANAGED_ON_AZURE_AND_VSPHERE in coming and concerned and not chosen:
        yield "ack-4.21-boot-image-opt-out-in-4.22", unasked


def _old_boot_images(snapshot: Snapshot) -> Iterator[Finding]:
    settings = snapshot.machine_configuration
    status = dig_map(settings.status, "bootImageSkewEnforcementStatus") if settings else {}
    stated = dig_map(status, dig_text(status, "mode").lower())
    release, rhcos = dig_text(stated, "ocpVersion"), dig_text(stated, "rhcosVersion")
    # RHCOS is numbered 9.6.DATE, or earlier 413.92.DATE for RHEL 9.2.
    rhel = re.sub(r"^\d+\.(\d)(\d+)\.\d{12}.*", r"\1.\2", rhcos)
    failing = settings and status.get("mode") == "Automatic" and settings.is_true("BootImageUpdateDegraded")
    if failing or is_older_version(*((release, OLDEST_BOOT_IMAGES[0]) if release else (rhel, OLDEST_BOOT_IMAGES[1]))):
        what = "their update fails" if failing else f"they are of {release or rhcos}"
        summary = f"the boot images must be of {OLDEST_BOOT_IMAGES[0]} or later, and {what}"
        advice = "Update the boot images. To switch the check off only hides that new nodes cannot join."
        yield _finding("ClusterBootImageSkewError", [_SETTINGS], summary, advice)


def _skews(snapshot: Snapshot, current: Release, target: Release) -> Iterator[Finding]:
    for pool in (pool for pool in snapshot.pools.values() if pool.paused):
        versions = sorted({dig_text(node.status, "nodeInfo", "kubeletVersion") for node in snapshot.nodes_of(pool)})
        for version in versions:
            if step := first_beyond_skew(version, current, target):
                summary = f"pool {pool.name} is paused with the kubelet {version}, which is too old for {step}"
                advice = f"Unpause the pool, and let it finish, before the upgrade to {step}."
                yield _finding(f"kubelet-skew:{pool.name}", [pool.ref], summary, advice)
                break


def _own_images(snapshot: Snapshot) -> Iterator[Finding]:
    for source in snapshot.source_configs:
        pools = [pool for pool in snapshot.pools.values() if pool.consumes(source) and snapshot.nodes_of(pool)]
        if pools and not source.controller_hash and overrides_image(snapshot, source):
            names = listing(pool.name for pool in pools)
            summary = f"{source.ref} sets osImageURL, so the upgrade leaves the OS and the kubelet of {names} behind"
            advice = "Build the image again on the target's base image and name that, or delete the MachineConfig."
            yield _finding(f"os-image:{source.name}", [source.ref, *(pool.ref for pool in pools)], summary, advice)


def _without_runc(snapshot: Snapshot, target: Release) -> Iterator[Finding]:
    pools = snapshot.pools.values()
    needing = (
        ref for pool in pools for ref in sources_needing_runc(snapshot, pool, sources_of(snapshot, pool), target)
    )
    for ref in dict.fromkeys(needing):
        advice = "Delete it, or set defaultRuntime to crun in a ContainerRuntimeConfig."
        yield _finding(
            f"runc:{ref.name}", [ref], f"{ref} makes runc the default runtime, and the target's OS has none", advice
        )

"""Whether a rolling restart moves a Deployment's pod to another node with no downtime."""

from __future__ import annotations

from .._kube import kinds
from .._kube.objects import Json, KubeObject, Ref, dig, dig_list, dig_map, dig_text, share_of
from .._kube.selectors import selects
from .nodes import Node
from .snapshot import Snapshot

_POD = ("template", "spec")


def deployment_of(pod: KubeObject) -> Ref | None:
    """A ReplicaSet is named after its Deployment and the hash in its pods' labels."""
    suffix = f"-{pod.labels.get('pod-template-hash')}"
    names = (dig_text(owner, "name") for owner in pod.owners if owner.get("kind") == "ReplicaSet")
    name = next((name.removesuffix(suffix) for name in names if name.endswith(suffix)), "")
    return Ref(kinds.DEPLOYMENT.name, name, pod.ref.namespace) if name else None


def claims_of(deployment: KubeObject) -> list[Ref]:
    names = (
        dig_text(item, "persistentVolumeClaim", "claimName") for item in dig_list(deployment.spec, *_POD, "volumes")
    )
    return [Ref(kinds.VOLUME_CLAIM.name, name, deployment.ref.namespace) for name in names if name]


def why_restart_fails(snapshot: Snapshot, pod: KubeObject) -> str:
    """Why a rolling restart would not move the pod without downtime, or ""."""
    ref = deployment_of(pod)
    deployment = snapshot.objects.get(ref) if ref else None
    if not ref or not deployment:
        return f"{ref} was not read" if ref else "no Deployment owns it"
    if deployment.owners:
        return f"{ref} belongs to {dig_text(deployment.owners[0], 'kind')}/{dig_text(deployment.owners[0], 'name')}"
    return _by_strategy(deployment) or _by_volumes(snapshot, deployment) or _by_placement(snapshot, deployment)


def _by_strategy(deployment: KubeObject) -> str:
    if deployment.spec.get("paused"):
        return f"{deployment.ref} is paused"
    if dig_text(deployment.spec, "strategy", "type") == "Recreate":
        return f"the strategy of {deployment.ref} is Recreate, which ends the old pod first"
    stated = dig(deployment.spec, "strategy", "rollingUpdate", "maxUnavailable")
    surge = dig_text(deployment.spec, "strategy", "rollingUpdate", "maxSurge")
    replicas = deployment.spec.get("replicas")
    # A percentage rounds down. With no surge either, the controller takes one pod down.
    spared = share_of("25%" if stated is None else stated, replicas if isinstance(replicas, int) else 1) == 0
    return (
        ""
        if spared and surge not in ("0", "0%")
        else f"the strategy of {deployment.ref} may end a pod before a new one is ready"
    )


def _by_volumes(snapshot: Snapshot, deployment: KubeObject) -> str:
    if any(dig(volume, "hostPath") for volume in dig_list(deployment.spec, *_POD, "volumes")):
        return "it keeps data on its node, in a hostPath"
    for ref in claims_of(deployment):
        claim = snapshot.objects.get(ref)
        if claim is None:
            return f"{ref} was not read"
        if {"ReadWriteMany", "ReadOnlyMany"}.isdisjoint(map(str, dig_list(claim.spec, "accessModes"))):
            return f"{ref} can be attached to only one node"
    return ""


def _by_placement(snapshot: Snapshot, deployment: KubeObject) -> str:
    """Whether a node has room is for the scheduler to say: the pods of the other nodes are not read."""
    pod = dig_map(deployment.spec, *_POD)
    if pod.get("nodeName"):
        return f"{deployment.ref} names its node"
    free = (node for node in snapshot.nodes.values() if node.ready and not node.cordoned and not node.updating)
    return (
        "" if any(_admits(node, pod) for node in free) else "no free node suits its selector, affinity and tolerations"
    )


def _admits(node: Node, pod: Json) -> bool:
    taints = [taint for taint in dig_list(node.spec, "taints") if dig(taint, "effect") != "PreferNoSchedule"]
    terms = dig_list(
        pod, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"
    )
    return (
        all(node.labels.get(key) == value for key, value in dig_map(pod, "nodeSelector").items())
        and (not terms or any(not dig(term, "matchFields") and selects(term, node.labels) for term in terms))
        and all(any(_tolerates(item, taint) for item in dig_list(pod, "tolerations")) for taint in taints)
    )


def _tolerates(toleration: object, taint: object) -> bool:
    same = all(dig_text(toleration, key) in ("", dig_text(taint, key)) for key in ("key", "effect"))
    return same and (
        dig(toleration, "operator") == "Exists"
        or (bool(dig(toleration, "key")) and dig_text(toleration, "value") == dig_text(taint, "value"))
    )

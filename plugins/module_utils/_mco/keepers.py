"""Who keeps an object as it is, and would undo an edit: Git by way of some tool, or an operator."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from .._kube import kinds
from .._kube.objects import KubeObject, Ref, dig, dig_list, dig_text
from .snapshot import Snapshot, remembered

_ARGO_CD = "Argo CD"
# Labels, annotations and field managers that give away who else writes an object.
_MARKS = {
    "argocd": _ARGO_CD,
    "open-cluster-management.io/": "ACM",
    "config-policy-controller": "ACM",
    "compliance.openshift.io/": "the Compliance Operator",
    "performance.openshift.io/": "a PerformanceProfile",
    "toolkit.fluxcd.io/": "Flux",
    "meta.helm.sh/": "Helm",
    "hive.openshift.io/": "Hive",
}
_INSTANCE = "app.kubernetes.io/instance"
_TRACKING_ID = re.compile(r"(?P<application>[^:]+):[^/]*/(?P<kind>\w+):[^/]*/(?P<name>.+)")
_FLUX = "kustomize.toolkit.fluxcd.io/"


class Keeper(NamedTuple):
    words: str
    # The application or policy, where the cluster records one.
    ref: Ref | None = None

    def __str__(self) -> str:
        return self.words


def manager_of(item: KubeObject) -> str:
    """The other controller that writes this object, by the object's own marks, or ""."""
    if item.owners:
        return f"{dig_text(item.owners[0], 'kind')}/{dig_text(item.owners[0], 'name')}"
    return _tool_of(item)


def tool_behind(marks: Sequence[str]) -> str:
    """The tool that one of these labels, annotations or clients gives away, or ""."""
    return next((name for mark, name in _MARKS.items() if any(mark in found for found in marks)), "")


def _tool_of(item: KubeObject) -> str:
    clients = [dig_text(entry, "manager") for entry in dig_list(item.metadata, "managedFields")]
    tool = tool_behind([*item.labels, *item.annotations, *clients])
    # Argo CD 2 leaves only that label, and so do Helm's charts. The record of clients tells them apart.
    return tool or (_ARGO_CD if _INSTANCE in item.labels and not clients and not _is_from_chart(item) else "")


def _is_from_chart(item: KubeObject) -> bool:
    return item.labels.get("app.kubernetes.io/managed-by") == "Helm"


def keeper_of(snapshot: Snapshot, ref: Ref) -> Keeper | None:
    """The application, policy or tool that applies the object from somewhere else."""
    if policy := _enforcing_policies(snapshot).get((ref.kind, ref.name)):
        return Keeper(f"the ACM policy {policy.name} in {policy.namespace}", policy)
    item = snapshot.objects.get(ref)
    tool = _tool_of(item) if item and not item.owners else ""
    if item and tool == _ARGO_CD and (application := _application_of(item)):
        namespace, _, name = application.rpartition("_")
        return Keeper(f"the Argo CD application {name}", Ref("Application", name, namespace))
    if item and (name := item.labels.get(f"{_FLUX}name", "")):
        return Keeper(
            f"the Flux Kustomization {name}", Ref("Kustomization", name, item.labels.get(f"{_FLUX}namespace", ""))
        )
    return Keeper(tool) if tool else None


def _application_of(item: KubeObject) -> str:
    """A tracking id counts only on the object that it names: operators copy annotations to what they make."""
    tracked = _TRACKING_ID.fullmatch(str(item.annotations.get("argocd.argoproj.io/tracking-id") or ""))
    if tracked:
        return tracked["application"] if (tracked["kind"], tracked["name"]) == item.ref[:2] else ""
    return str(item.labels.get("argocd.argoproj.io/instance") or item.labels.get(_INSTANCE) or "")


@remembered
def _enforcing_policies(snapshot: Snapshot) -> dict[tuple[str, str], Ref]:
    """By kind and name of each object. ACM leaves no mark on what it writes."""
    return {
        (dig_text(entry, "object", "kind"), dig_text(entry, "object", "metadata", "name")): policy.ref
        for policy in snapshot.all(kinds.ACM_POLICY)
        for entry in dig_list(policy.status, "relatedObjects")
        if dig_text(policy.spec, "remediationAction").lower() != "inform" or dig(entry, "properties", "createdByPolicy")
    }

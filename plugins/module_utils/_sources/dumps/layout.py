"""What a file's path says about it, in must-gather and inspect trees and in Insights archives."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._kube import kinds
from ..._kube.kinds import MCO_NAMESPACE, Kind
from ..._mco.snapshot import CONTROLLER, DAEMON

OBJECTS, LOG, GATHERERS = "objects", "log", "gatherers"

_TREE = re.compile(r"/(?=(?:cluster-scoped-resources|namespaces/(?P<namespace>[^/]+))/(?P<rest>.*))")
_RESOURCE = re.compile(r"(?P<group>[^/]+)(?:/(?P<plural>[a-z]+)(?:\.[a-z.]+|/(?P<name>[^/]*))?)?")
_POD = re.compile(r"pods/(?P<pod>[^/]+)/(?P=pod)\.yaml")
_POD_LOG = re.compile(rf"pods/(?P<pod>[^/]+)/(?P<app>{CONTROLLER}|{DAEMON})/(?P=app)/logs/current(?:\.insecure)?\.log")
_SUFFIX = re.compile(r"\.(?:ya?ml|json)(?:\.gz)?\Z")
_BY_FOLDER = {(kind.group or "core", kind.plural): kind for kind in kinds.SNAPSHOT_KINDS}

_INSIGHTS = re.compile(r"/(?=(?:config/(?P<rest>.+)|insights-operator/gathers\.json)\Z)")
_INSIGHTS_OBJECT = re.compile(r"(?P<folder>[a-z]+)(?:/(?:(?P<namespace>[^/]+)/)?(?P<name>[^/]+))?\.json")
_INSIGHTS_LOG = re.compile(rf"pod/{MCO_NAMESPACE}/logs/(?P<pod>[^/]+)/(?P<app>{CONTROLLER}|{DAEMON})_current\.log")
_INSIGHTS_KINDS = {
    "version": kinds.CLUSTER_VERSION,
    "proxy": kinds.PROXY,
    "image": kinds.IMAGE,
    "infrastructure": kinds.INFRASTRUCTURE,
    "clusteroperator": kinds.CLUSTER_OPERATOR,
    "node": kinds.NODE,
    "machineconfigpools": kinds.POOL,
    "machineconfigs": kinds.MACHINE_CONFIG,
    "kubeletconfigs": kinds.KUBELET_CONFIG,
    "containerruntimeconfigs": kinds.RUNTIME_CONFIG,
    "pdbs": kinds.DISRUPTION_BUDGET,
    "pod": kinds.POD,
}


class Place(NamedTuple):
    """Where a file stands in a tree. `name` is its object's or its pod's, and "" for a List."""

    root: str
    role: str
    kind: Kind | None = None
    namespace: str = ""
    name: str = ""
    insights: bool = False


def place_of(path: str) -> Place | None:
    """Where a file stands in a tree. None for one that is in no known tree, or is of no use."""
    # A pattern that starts with a slash is searched several times as fast as one that may also start at the beginning.
    path = "/" + path
    # A folder above the tree may have one of the tree's names, so each match is tried.
    for tree in _TREE.finditer(path):
        if place := _in_tree(path[1 : tree.start()], tree["namespace"] or "", tree["rest"]):
            return place
    for insights in _INSIGHTS.finditer(path):
        if place := _in_insights(path[1 : insights.start()], insights["rest"]):
            return place
    return None


def _in_tree(root: str, namespace: str, rest: str) -> Place | None:
    if namespace == MCO_NAMESPACE and (log := _POD_LOG.fullmatch(rest)):
        return Place(root, LOG, name=log["pod"])
    if namespace and (pod := _POD.fullmatch(rest)):
        return Place(root, OBJECTS, kinds.POD, namespace, pod["pod"])
    found = _RESOURCE.fullmatch(rest)
    kind = _BY_FOLDER.get((found["group"], found["plural"])) if found else None
    if not found or not kind or kind.namespaced != bool(namespace):
        return None
    # A path with no suffix is a kind's folder that could not be entered.
    is_stray = "." in rest.rpartition("/")[2] and not _SUFFIX.search(rest)
    if is_stray or not _is_of_use(kind, namespace):
        return None
    return Place(root, OBJECTS, kind, namespace, _SUFFIX.sub("", found["name"] or ""))


def _in_insights(root: str, rest: str | None) -> Place | None:
    if rest is None:
        return Place(root, GATHERERS, insights=True)
    if log := _INSIGHTS_LOG.fullmatch(rest):
        return Place(root, LOG, name=log["pod"], insights=True)
    found = _INSIGHTS_OBJECT.fullmatch(rest)
    kind = _INSIGHTS_KINDS.get(found["folder"]) if found else None
    if not found or not kind or kind.namespaced != bool(found["namespace"]):
        return None
    if not found["name"] and found["folder"] not in ("version", "proxy", "image", "infrastructure"):
        return None
    return Place(root, OBJECTS, kind, found["namespace"] or "", found["name"] or found["folder"], insights=True)


def _is_of_use(kind: Kind, namespace: str) -> bool:
    return kind not in (kinds.DAEMON_SET, kinds.DEPLOYMENT) or namespace == MCO_NAMESPACE

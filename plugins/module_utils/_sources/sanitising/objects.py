"""Of each object, what the rules read. Whatever is not listed here is left out, so a new field cannot leak."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, Union

from ..._kube import kinds
from ..._kube.kinds import Kind
from ..._kube.objects import Json, KubeObject, dig_map
from ..._mco.generators.proxy import CONTAINERS, VARIABLES
from ..._mco.ignition.merge import entries
from ..._mco.render.manifests import LAST_APPLIED
from .configs import sanitised_config
from .withholding import Withholder

# A shape is True for a whole value, or the shapes of the keys to keep. It applies to each item of a list.
Shape = Union[bool, Mapping[str, "Shape"]]


def _keys(*names: str, **nested: Shape) -> Shape:
    return {**dict.fromkeys(names, True), **nested}


_POD = _keys(
    *("nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "hostNetwork"),
    "terminationGracePeriodSeconds",
    volumes=_keys("name", "persistentVolumeClaim", "hostPath"),
    containers=_keys("name", "image", "ports", env=_keys("name", "value")),
)
_WORKLOAD = _keys(
    *("replicas", "paused", "strategy", "updateStrategy", "selector"),
    template=_keys(metadata=_keys("labels"), spec=_POD),
)
# The specs of these hold settings, and name their Secrets without holding them.
_SETTINGS = (
    *(kinds.POOL, kinds.NODE, kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG, *kinds.REGISTRY_KINDS, kinds.PROXY),
    *(kinds.CLUSTER_VERSION, kinds.MACHINE_CONFIGURATION, kinds.OS_IMAGE_STREAM, kinds.MACHINE_OS_BUILD),
    *(kinds.CREDENTIAL_PROVIDER_CONFIG, kinds.NODE_SETTINGS, kinds.DISRUPTION_BUDGET, kinds.PINNED_IMAGE_SET),
    *(kinds.CONFIG_NODE, kinds.HEALTH_CHECK, kinds.MAINTENANCE, kinds.PERFORMANCE_PROFILE),
)
_SPECS: dict[Kind, Shape] = {
    **dict.fromkeys(_SETTINGS, True),
    kinds.MACHINE_CONFIG: _keys(
        *("osImageURL", "baseOSExtensionsContainerImage", "kernelArguments", "kernelType", "extensions", "fips")
    ),
    kinds.CONTROLLER_CONFIG: _keys("proxy", "osImageURL", "baseOSContainerImage", "baseOSExtensionsContainerImage"),
    kinds.MACHINE_OS_CONFIG: _keys("machineConfigPool", "renderedImagePushSpec", "renderedImagePushSecret"),
    kinds.API_SERVER: _keys("tlsSecurityProfile"),
    kinds.ETCD: _keys("managementState"),
    kinds.POD: _POD,
    kinds.DAEMON_SET: _WORKLOAD,
    kinds.DEPLOYMENT: _WORKLOAD,
    kinds.SIGNING_REQUEST: _keys("signerName", "username", "request", "usages"),
    kinds.TUNED: _keys("recommend", profile=_keys("name")),
    kinds.HOSTED_POOL: _keys("clusterName", "replicas", "pausedUntil", "release", "config", "tuningConfig"),
    kinds.VIRTUAL_MACHINE: _keys("evictionStrategy"),
    kinds.COMPLIANCE_SUITE: _keys("autoApplyRemediations"),
    kinds.ACM_POLICY: _keys("remediationAction"),
}
_STATUSES: dict[Kind, Shape] = {
    kinds.NODE: _keys("conditions", "nodeInfo", "allocatable", "capacity"),
    kinds.CONTROLLER_CONFIG: _keys("conditions", "observedGeneration"),
    kinds.MACHINE: _keys("phase", "nodeRef"),
    kinds.VIRTUAL_MACHINE: _keys("conditions", "nodeName"),
    # A policy's messages quote the objects that it keeps, which may be Secrets.
    kinds.ACM_POLICY: _keys(relatedObjects=_keys(object=True, properties=_keys("createdByPolicy"))),
}
_METADATA = _keys(
    *("name", "namespace", "uid", "generation", "resourceVersion", "creationTimestamp", "deletionTimestamp"),
    *("labels", "finalizers", "ownerReferences"),
)
# Of other annotations only the names are kept.
_READ_ANNOTATIONS = re.compile(
    r"(?:^|\.)(?:machineconfiguration\.openshift\.io|machine\.openshift\.io|sriovnetwork\.openshift\.io|unstick\.mco"
    r"|managedupgrade\.appuio\.io|argocd\.argoproj\.io|compliance\.openshift\.io)/|^kubeletconfig\.experimental$"
)
# A daemon also logs the differences between two files, on lines of their own.
_LOG_LINE = re.compile(r"(?:\d{4}-\S+ )?(?:[IWEF]\d{4} |[Ee]rror|evicting pod |time=)")


def sanitised(item: KubeObject, withhold: Withholder) -> Json:
    kind = kinds.BY_NAME[item.ref.kind]
    shape = _keys(
        metadata=_METADATA,
        spec=_SPECS.get(kind, False),
        status=_STATUSES.get(kind, True),
        webhooks=_keys("name"),
        data=kind == kinds.CONFIG_MAP,
    )
    kept = withhold.masked_within(_shaped(item.raw, shape))
    annotations = {
        key: withhold.masked(str(value)) if _READ_ANNOTATIONS.search(key) else ""
        for key, value in item.annotations.items()
        if key != LAST_APPLIED
    }
    # The record of writes holds the names of fields, and none of their values.
    more = {"annotations": annotations, "managedFields": item.metadata.get("managedFields")}
    kept["metadata"].update({key: value for key, value in more.items() if value})
    if kind == kinds.MACHINE_CONFIG and "config" in item.spec:
        kept["spec"]["config"] = sanitised_config(item.spec["config"], withhold)
    for container in (*entries(kept, "spec", "containers"), *entries(kept, *CONTAINERS)):
        container["env"] = [variable for variable in entries(container, "env") if variable.get("name") in VARIABLES]
    return {"apiVersion": item.raw.get("apiVersion") or kind.api_version, "kind": kind.name, **kept}


def sanitised_log(lines: Iterable[str], withhold: Withholder) -> list[str]:
    return [withhold.masked(line) for line in lines if _LOG_LINE.match(line)]


def _shaped(value: Any, shape: Shape) -> Any:
    if isinstance(shape, bool) or value is None:
        return value
    if isinstance(value, list):
        return [_shaped(item, shape) for item in value]
    return {key: _shaped(item, shape[key]) for key, item in dig_map(value).items() if shape.get(key)}
